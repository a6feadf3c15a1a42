# yaml-language-server: $schema=../config.schema.json
# Multi30k: 29,000 translated photo captions (Elliott et al. 2016, 2017; Young et al. 2014), for
# non-commercial research. It has English, German and French.
name: multi30k
pairs: [en-de]

corpora:
  captions:
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.{lang}.gz"
    sha256:
      en: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
      de: 726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
      fr: 622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
  # Five more captions for each photo, written separately in English and German.
  extra1:
    monolingual: true
    langs: [en, de]
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.1.{lang}.gz"
    sha256:
      en: a0e057f07a9733199c0d755d77f6d583dc6f40a3180734b1130a216e2fdf3a3b
      de: 0002241b52aba5160c08d644ea0d64a9bf46a2dfffcf619c9e3cdaa55b357004
  extra2:
    monolingual: true
    langs: [en, de]
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.2.{lang}.gz"
    sha256:
      en: d79dd70a9eafb2d1fe40151621278c4ae69b3c148c5052a53d7c7a41bf3ba023
      de: ac7c29258b90aec0b64d677c5bfc831fc402e6296d0aa9cc7a3433ddbff85c37
  extra3:
    monolingual: true
    langs: [en, de]
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.3.{lang}.gz"
    sha256:
      en: 86e16fdcc699bcb6bca0f87c3cf1051f7de5ee3674dd588cedc5200194282749
      de: ec5e6508813814aa31311b34e26e24f903dd7701f8d0668313259b7f975d7aa0
  extra4:
    monolingual: true
    langs: [en, de]
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.4.{lang}.gz"
    sha256:
      en: 3771b84e010ad6197806d2a1188cb07c12149e3e0d178dd5966dee5763733686
      de: bcee8ac6eb47d8a7dc8cff47d9a0fbd80b4363cfda22021bacd297f9604221a4
  extra5:
    monolingual: true
    langs: [en, de]
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.5.{lang}.gz"
    sha256:
      en: 73988689307fe836994eae59735dc840c15da9775455fa76e6ed22606a042a91
      de: dccb0ca6ff25e0b1f0d385f59fb809184e0db89622d88371725e3ec46d43bfc0
  # There are no further captions in French, so for en-fr the pairs' own are back-translated.
  captions-fr:
    monolingual: true
    langs: [fr]
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.{lang}.gz"
    sha256: 622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
valid:
  url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.{lang}.gz"
  sha256:
    en: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
    de: f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    fr: ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9
tests:
  test2016:
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.{lang}.gz"
    sha256:
      en: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
      de: 9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
      fr: 6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90

# People translated the captions, so there are no misaligned pairs to look for.
clean: {language_id: train, skip: [unlikely pair, different numbers]}
hardware: {threads: 1}

systems:
  baseline:
    model: small
    data: [captions]
  # A short run is enough for making synthetic sources.
  quick:
    model: tiny
    data: [captions]
    training: {epochs: 3, dropout: 0.05}
  denoiser:
    model: small
    data: [{denoise: &extra [extra1, extra2, extra3, extra4, extra5, captions-fr]}]
    training: {updates: 1100, dropout: 0}
    scored: false
  teacher:
    model: small
    init: denoiser
    data: [captions, {backtranslate: *extra, with: quick}]
    training: {epochs: 9, dropout: 0.12}
  student:
    model: tiny
    data:
      - {distill: [captions, extra1, extra2, extra3, extra4, extra5], with: teacher}
    training: {updates: 4400, dropout: 0, weight_decay: 0.05}
    export: int8
    shortlist: true
  tiny: # the student without a teacher, for as many updates
    model: tiny
    data: [captions]
    training: {updates: 4400, dropout: 0.2, patience: 20}
    export: int8
