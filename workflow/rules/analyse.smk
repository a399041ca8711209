rule classical_test:
    """Run one analysis's classical tests."""
    input:
        study.needs("classical"),
    output:
        stamp("classical"),
    log:
        log_file("classical"),
    wildcard_constraints:
        name=study.names_for("classical_test"),
    message:
        "{wildcards.name}: classical tests"
    run:
        study.run("classical", wildcards)


rule fit_model:
    """Fit one model by least squares or maximum likelihood."""
    input:
        study.needs("classical"),
    output:
        stamp("classical"),
    log:
        log_file("classical"),
    wildcard_constraints:
        name=study.names_for("fit_model"),
    message:
        "{wildcards.name}: fitting the model"
    run:
        study.run("classical", wildcards)


rule resample:
    """Repeat one analysis on resamples of its rows."""
    input:
        study.needs("classical"),
    output:
        stamp("classical"),
    log:
        log_file("classical"),
    wildcard_constraints:
        name=study.names_for("resample"),
    message:
        "{wildcards.name}: resampling"
    run:
        study.run("classical", wildcards)


rule sample_posterior:
    """Draw from the posterior of one analysis with emcee."""
    input:
        study.needs("posterior"),
    output:
        stamp("posterior"),
    log:
        log_file("posterior"),
    message:
        "{wildcards.name}: sampling the posterior"
    run:
        study.run("posterior", wildcards)
