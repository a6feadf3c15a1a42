use rule step as test with:
    output:
        directory(wiring.output("test")),
    log:
        wiring.log("test"),
    message:
        "Translate the test set: {wildcards.step}"


use rule step as score with:
    output:
        directory(wiring.output("score")),
    log:
        wiring.log("score"),
    message:
        "Score {wildcards.step}"


use rule step as comet with:
    output:
        directory(wiring.output("comet")),
    log:
        wiring.log("comet"),
    message:
        "Score {wildcards.step} with COMET"


use rule step as measure with:
    output:
        directory(wiring.output("measure")),
    log:
        wiring.log("measure"),
    threads: wiring.threads_alone
    resources:
        **wiring.resources(),
        slurm_extra=wiring.exclusive,
    message:
        "Time the models of {wildcards.step}"


if wiring.tests_are_small():

    localrules:
        score,
