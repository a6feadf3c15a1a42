# yaml-language-server: $schema=resources/config.schema.json
# The default experiment: software messages from five Python packages. It takes minutes on a laptop.
# docs/config.md lists every setting.
name: demo # results go to results/demo/
pairs: [en-de] # or en-fr, de-en, en-ja, ...; list several to build them all

corpora:
  # Your own text can be files, a pinned URL, a named corpus or a web site; see docs/data.md.
  #   own: {path: "data/train.{lang}.gz"}
  #   memory: {path: data/manuals.tmx}
  #   europarl: {opus: Europarl/v8}
  #   site: {crawl: [https://example.org]}
  #   table: {path: data/pairs.tsv, langs: [en, de]}
  #   news: {url: "https://example.org/news.{lang}.gz", sha256: {en: ..., de: ...}, monolingual: true}
  software:
    wheels: &wheels # read as archives, never installed
      django==6.1.4: 941282c664a01ab88c5d895c53ddcd30bb171df880a8f21cae526823ee6ce57b
      plone.app.locales==7.0.4: de96a5d0dc1fe5ab540fa6f993805c09da80a9518aa7a309e8cd1f433e3ae6aa
      pretix==2026.10.1: 10473aaf7f5b96cdb7839e366769a50dac41ea1d54794d7dcab1b2a8585e8518
      wagtail==8.1.1: 2b6bc059592cfde14da32a1be5112e7c796510e193d4b7cd252db04a142a2055
      weblate==2026.10.1: 27a779ceb05fec3665081df0d3f46f4b6ac0e3f499160a1c3cb145e8e35853d2
  unpaired: {wheels: *wheels, monolingual: true} # the messages that only one language has

# These can be files too, as in `valid: {path: "data/valid.{lang}"}`.
# Their sentences are removed from all training text.
valid: {holdout: software, size: 300}
tests:
  messages: {holdout: software, size: 500}

# budget: {bleu_loss: 1, megabytes: 10} # picks the student to ship from those with `export`

clean: {language_id: train} # `lid.176` downloads fastText's model for 176 languages
subwords: {size: 4000}

hardware: {threads: 1} # two models side by side train faster than one after the other on two threads

# The budgets below keep the demo short. Remove `training` to train for as long as the preset says.
systems:
  baseline:
    model: tiny
    data: [software]
    training: {epochs: 2}
  denoiser: # learns both languages by mending damaged text, for the teacher to start from
    model: small
    data:
      - {denoise: [software, unpaired]}
    training: {updates: 250, dropout: 0}
    scored: false
  teacher:
    model: small
    init: denoiser
    data:
      - software
      # `with: baseline` means that system trained in the reverse direction.
      - {backtranslate: [unpaired, software], with: baseline, ratio: 0.1}
    training: {epochs: 3.5, dropout: 0.1}
  student:
    model: tiny
    data:
      - {distill: [software, unpaired], with: teacher}
    training: {epochs: 4, dropout: 0}
    hardware: {threads: 2}
    export: int8
  tiny: # the student without a teacher, to show what distillation bought
    model: tiny
    data: [software]
    training: {epochs: 4, dropout: 0}
    robust: true # as students are by default
    export: int8
