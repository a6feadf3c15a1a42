use rule step as decode with:
    output:
        directory(wiring.output("decode")),
    log:
        wiring.log("decode"),
    message:
        "Translate shard {wildcards.step}"


use rule step as merge with:
    output:
        directory(wiring.output("merge")),
    log:
        wiring.log("merge"),
    message:
        "Merge the shards of {wildcards.step}"
