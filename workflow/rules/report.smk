rule draw_figures:
    """Draw one analysis's figures and word its results."""
    input:
        study.needs("figures"),
    output:
        stamp("figures"),
    log:
        log_file("figures"),
    message:
        "{wildcards.name}: figures and wording"
    run:
        study.run("figures", wildcards)


rule report:
    """Gather every analysis into the page, the Word document and the workbook."""
    input:
        study.needs("report"),
    output:
        stamp("report"),
    log:
        log_file("report"),
    message:
        "the report"
    run:
        study.run("report", wildcards)
