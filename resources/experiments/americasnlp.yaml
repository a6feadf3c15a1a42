# yaml-language-server: $schema=../config.schema.json
# The AmericasNLP 2021 shared task with the default recipe: Spanish into six Indigenous languages.
# The text was published for the task's research. Credit: Mager et al. (2021); Tiedemann (2012) and
# Global Voices; Feldman and Coto-Solano (2020); Ortega et al. (2020); Chiruzzo et al. (2020); the
# Tsunkua corpus; Galarreta et al. (2017).
name: americasnlp
pairs: [es-aym, es-bzd, es-cni, es-gn, es-oto, es-shp]
hours: 0.7
hardware: {device: cpu, threads: 1}
clean: {language_id: train} # fastText's model does not know most of these languages
benchmark: false

corpora:
  aym:
    url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/train.{lang}"
    langs: [es, aym]
    sha256:
      es: 6063e43a36c93afa7f703a33318f1476c68554fbac56dc07f2e4bc805eaac678
      aym: 42235fe66489bb6314bd1019e02d9b8d382e6c7f651298f0a1c8e4011a6714b9
  bzd:
    url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/train.{lang}"
    langs: [es, bzd]
    sha256:
      es: 65210214c8bfca708e1d037491b6fd9b4babbf0df54752ba47e4aaac9f2908c5
      bzd: 22f1a52e3300d1565d455e6fd8c2f0a381709009123695117b16946cfbe7e783
  cni:
    url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/train.{lang}"
    langs: [es, cni]
    sha256:
      es: d86a5aecc2b9ea0e1ac684cb1984d8fb6420482c8d750d3ed58d04739348002e
      cni: dd528a5b61284dde62d1c957a8e7bdbad296f40cb9ed128b592e5aaa9bdf6d84
  gn:
    url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/train.{lang}"
    langs: [es, gn]
    sha256:
      es: 6e32965d6959230c5b4caa3866301241d45b3d414de086b5d8072eccaa80faff
      gn: 26b918183bf3129ed930eb59c1fbeec7e82326ad7e6b90ac9cd3c1d48b751c4b
  oto:
    url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/hñähñu-spanish/train.{lang}"
    langs: [es, oto]
    sha256:
      es: 81a42f5a8d70852d6096dacc1b0c6f737a3d88dfd2d7401049ca24245db86c3c
      oto: 0926c0ec0b7e4650c7a38b44403f597ad391de5fbb4ba456bf174ab75e6c8a67
  shp:
    url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/shipibo_konibo-spanish/train.{lang}"
    langs: [es, shp]
    sha256:
      es: ebcdb6d9810f22312731cdd93a1b4787c99ef87be2b4001788920e1c2cbd5f2b
      shp: 50e4c69406ebe3410ac31730c550df3fa15434f52a0a92193211ab8216ea88d5

valid:
  - url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/dev.{lang}"
    langs: [es, aym]
    sha256:
      es: 4b5a11e297c59831859b0675740b3130f7db1af7c148d30bebd0101ae9abe1f2
      aym: e1afd18536fb1a66612f4dbf5acea4fc71d527a0621c0e339734cafcce46ae0c
  - url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/dev.{lang}"
    langs: [es, bzd]
    sha256:
      es: 4a93dac5d011718aae4b8dd5c17db8b1f17366d829a7d9590ca9ac953794b378
      bzd: 14b36cbe80e4ef61a8939496675c08cc7ae22c73392fea765cf4bbe4f6de9b14
  - url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/dev.{lang}"
    langs: [es, cni]
    sha256:
      es: 5ea9455bee5e67f56db261a7969cf410a8f833305afc669cc6d5ee39ef7b10d3
      cni: 90c85ba9bee92e3ff871e3128a6d2f376387978d108538f552d87874b9f35161
  - url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/dev.{lang}"
    langs: [es, gn]
    sha256:
      es: 4500fc904aaa18850f0a5d80d3907ad6451e69ed9f3e10515ca2143a3d9689e5
      gn: 3945ada591b651de1b7f5c202b717949ca5fe8bfad4223fe2ce4b51a276b37fc
  - url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/hñähñu-spanish/dev.{lang}"
    langs: [es, oto]
    sha256:
      es: 37aaefe7abb250d37ca3eebfdd2829f6fa2a1461e408704e4dc68d6c9e1324b4
      oto: 717f6e9a5fbea177ed760aedab50e6597f328b3a92f6a50b87b859d20f48f59a
  - url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/shipibo_konibo-spanish/dev.{lang}"
    langs: [es, shp]
    sha256:
      es: 6c2690627f4c2fc62f8782eb14c8b76fc8697c71934887cf9e95ac9cab758a2a
      shp: 6033791615709eb93f044e5a04d0731ac16b40983fba83d329ecb80a056102f4

tests:
  test:
    url: "https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.{lang}"
    sha256:
      es: a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
      aym: 33cc5bd82230eb40d3fd30bbcf58c3f1cc4689e61f4cff0df0c22f8b439db5a3
      bzd: 92c5124ecbe68be653e51aa91c5375c9baa1ea4e026a37396e07b87cbe6fdea2
      cni: 9927b2daa5a4d607945cfed06bfd83a83517fa455af31d0753e911d9a0a1e004
      gn: 7d8ed9b0a3382ad22dc88a1858e21f8f28264a19d6f87aca5ae631756618c03a
      oto: 65bfd10b84834976457bd6b0f58b577a16660f50e1a007a5c60cdd5fa6fd7ea8
      shp: c33a6fb4faa6203eef24e6e7826262cde10b2ea883f1bd7a88a4d98cacdc6596
