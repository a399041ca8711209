# What `include: twinfer.SNAKEFILE` reads. As a module, it takes none of the user's names.


module twinfer_rules:
    snakefile:
        "rules/guest.smk"
    config:
        config


use rule * from twinfer_rules as twinfer_*
