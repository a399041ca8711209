checkpoint ingest:
    """Read a raw file into a typed table. Its columns' digests decide which analyses rerun."""
    input:
        study.needs("ingest"),
    output:
        stamp("ingest"),
    log:
        log_file("ingest"),
    message:
        "{wildcards.name}: reading the file"
    run:
        study.run("ingest", wildcards)


checkpoint prepare:
    """Join, stack, derive, filter and average. Here too the digests decide what reruns."""
    input:
        study.needs("prepare"),
    output:
        stamp("prepare"),
    log:
        log_file("prepare"),
    message:
        "{wildcards.name}: preparing the table"
    run:
        study.run("prepare", wildcards)
