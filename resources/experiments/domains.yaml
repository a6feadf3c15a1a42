# yaml-language-server: $schema=../config.schema.json
# From captions to news, with 2,000 translated news lines and 12,000 German ones. The news is WMT's
# test sets, in the copies of Helsinki-NLP's OPUS-MT-testsets; it is published for research.
data_from: multi30k.yaml
name: domains
corpora:
  news:
    url: "https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/newstest2015.{lang}"
    langs: [eng, deu]
    sha256:
      eng: 422fbb5a274c7aae1a0890381cd4516307ca7bc957604220d4871a91664121e5
      deu: 796cce52ab248469187b60f60715a738a0b92944dc010a69a0083de7fae1b513
  german1:
    monolingual: true
    url: "https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/newstest2011.{lang}"
    langs: [deu]
    sha256: 033bc05659f61c5e51170973267d21e23a9a968557b866f3842c92e416a60e1b
  german2:
    monolingual: true
    url: "https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/newstest2012.{lang}"
    langs: [deu]
    sha256: 946b9587b79271b0f3ce9cc8c0e5b310e3021ef598e1ba5dc2a24fef8960de30
  german3:
    monolingual: true
    url: "https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/newstest2013.{lang}"
    langs: [deu]
    sha256: d7ea35ab91ff3709e03ad9cb6bf5b4f2cc775cd2d72efd5254c4aec5e69663ca
  german4:
    monolingual: true
    url: "https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/newstest2016.{lang}"
    langs: [deu]
    sha256: 738ca1ced4099937127be3208ba70d46e7a93550cd57cfd645f3d35e0e52a254
  later-news:
    url: "https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/newstest2018.{lang}"
    langs: [eng, deu]
    sha256:
      eng: 721b207ca2b4e4689f978e17ee5edb0988d7c901acd651fd666bcd9c1950233b
      deu: c53059fc440b3771aef2a83b15fddd8d2b3490c55b552dcae245f9a2df126c9c
valid: {url: null, sha256: null, holdout: later-news, size: 300}
tests:
  news: {holdout: later-news, size: 600}
subwords: {corpora: [captions, news, german1, german2, german3, german4]}
baseline: general
benchmark: false

systems:
  general:
    model: tiny
    data: [captions]
    training: &brief {updates: 400, batch_tokens: 1024}
  fine-tuned:
    <<: &tuned {model: tiny, init: general, training: {<<: *brief, updates: 200, rate: 0.004}}
    data: [news]
  back:
    <<: *tuned
    data: [news, {backtranslate: &german [german1, german2, german3, german4], with: fine-tuned, lines: 5000}]
  news-lm: {model: tiny, data: [{predict: *german}], training: *brief}
  general-fused: {weights: general, language_model: news-lm}
  fine-tuned-fused: {weights: fine-tuned, language_model: news-lm}

  # The other way, with a model that knows news already.
  t5: &t5 {pretrained: google-t5/t5-small, beam: 1}
  t5-captions: {<<: *t5, finetune: {data: captions, updates: 60, rate: 0.0005}}
