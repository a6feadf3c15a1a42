name: demo
pairs: [en-de]

corpora:
  software:
    wheels: &wheels
      django==6.1.4: 941282c664a01ab88c5d895c53ddcd30bb171df880a8f21cae526823ee6ce57b
      plone.app.locales==7.0.4: de96a5d0dc1fe5ab540fa6f993805c09da80a9518aa7a309e8cd1f433e3ae6aa
      pretix==2026.10.1: 10473aaf7f5b96cdb7839e366769a50dac41ea1d54794d7dcab1b2a8585e8518
      wagtail==8.1.1: 2b6bc059592cfde14da32a1be5112e7c796510e193d4b7cd252db04a142a2055
      weblate==2026.10.1: 27a779ceb05fec3665081df0d3f46f4b6ac0e3f499160a1c3cb145e8e35853d2
  unpaired: {wheels: *wheels, monolingual: true}

valid: {holdout: software, size: 300}
tests:
  messages: {holdout: software, size: 500}

clean: {language_id: train}
subwords: {size: 4000}

systems:
  baseline: {model: small, data: [software], training: {updates: 10}, hardware: {threads: 1}}
  teacher: {model: small, data: [software, {backtranslate: unpaired, with: baseline}], training: {updates: 10}, hardware: {threads: 1}}
  student: {model: tiny, data: [{distill: [software, unpaired], with: teacher, beam: 1, lines: 500}], export: int8, training: {updates: 10}, hardware: {threads: 1}}
