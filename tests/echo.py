"""A translator whose model is scripted, to test what surrounds a model."""

from dataclasses import replace
from types import SimpleNamespace

from sentencepiece import SentencePieceTrainer

from stillhouse.decode.translator import Translator
from stillhouse.model.folder import ModelInfo, subwords_sha256
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary

LIMIT = 40


class EchoEngine:
    """Notes the text that it reads, and writes it again, or else the reply that it was given.

    A reply is a text, or a function of the text that was read.
    """

    def __init__(self, vocabulary, reply, limit):
        self._vocabulary, self._limit, self.read = vocabulary, limit, []
        self._reply = reply if callable(reply) else lambda text: reply or text

    def batch_pieces(self, _):
        return 64

    def seed(self, _):
        pass

    def translate(self, batches, search):
        for batch in batches:
            assert max(map(len, batch)) <= self._limit
            texts = self._vocabulary.decode(batch)
            self.read += texts
            lines = self._vocabulary.encode(list(map(self._reply, texts)))
            yield [SimpleNamespace(hypotheses=[[*line, "</s>"]] * search.keep) for line in lines]


def write_model(folder, lines):
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_prefix=folder / "spm",
        model_type="bpe",
        vocab_size=400,
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        byte_fallback=True,
        minloglevel=2,
    )
    return folder


def echoing(folder, reply=None, glossary=None, **changes):
    """Return a translator, and the list of what its model reads."""
    info = ModelInfo("en", "de", "ctranslate2", "int8", 1, subwords_sha256(folder), 20, LIMIT, [])
    info = replace(info, **changes)
    info.save(folder)
    engine = EchoEngine(Vocabulary(folder / MODEL_FILE), reply, info.most_pieces)
    return Translator(folder, engine=engine, glossary=glossary), engine.read
