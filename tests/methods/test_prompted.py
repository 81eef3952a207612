"""A language model as a classifier: a function that stands for a hosted one, and tiny models that are built here."""

import pickle
import zipfile

import numpy as np
import pytest

import workbench as wb
from workbench import progress
from workbench.corpora.synthetic import PLANTED
from workbench.methods import prompted
from workbench.storage import cache

ANSWERS = {"positive": "good", "negative": "bad"}
TONES = {label: {word for words in groups for word in words} for label, groups in PLANTED.items()}


class Hosted:
    """It knows every planted word, and has no answer where the praise and the blame are even."""

    def __init__(self):
        self.prompts = []

    def __call__(self, prompts):
        self.prompts += prompts
        return [self.reply(prompt.partition("\n")[0]) for prompt in prompts]

    @staticmethod
    def reply(text):
        lead = sum((word in TONES["positive"]) - (word in TONES["negative"]) for word in text.split())
        return "Good." if lead > 0 else "It is bad" if lead < 0 else "I cannot say."


def hosted(prompts):
    return Hosted()(prompts)


def asking(model, **settings):
    return wb.Prompted(**{"question": "Good or bad?", "answers": ANSWERS, "model": model} | settings)


@pytest.mark.parametrize(
    ("reply", "answers", "expected"),
    [
        (" GOOD!\n", ["bad", "good"], "good"),
        ("The review is **bad**.", ["bad", "good"], "bad"),
        ("good, really good", ["bad", "good"], "good"),
        ("It is not good", ["bad", "good"], None),
        ("good or bad", ["bad", "good"], None),
        ("goodness, a badge", ["bad", "good"], None),
        ("", ["bad", "good"], None),
        ("Not spam.", ["spam", "not spam"], "not spam"),
        ("very good", ["good", "very good"], "very good"),
        ("No.", ["yes", "no"], "no"),
        ("不好", ["好", "不好"], "不好"),
    ],
)
def test_a_reply_names_one_answer_or_none(reply, answers, expected):
    assert prompted.named(reply, answers) == [answer == expected for answer in answers]


def test_it_needs_no_labels_and_asks_each_text_once(monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", "off")
    function = Hosted()
    model = asking(function).fit()
    assert function.prompts == []
    assert model.predict(["great", "awful", "great"]).tolist() == ["positive", "negative", "positive"]
    assert model.predict_proba(["awful", "great word1"]).round(6).tolist() == [[1, 0], [0, 1]]
    assert sorted(function.prompts) == [f"{text}\n\nGood or bad?" for text in ("awful", "great", "great word1")]
    model.set_params(answers={"positive": "bad", "negative": "good"}).fit()
    assert model.predict(["great"]).tolist() == ["negative"]  # a new fit keeps no old answer


def test_the_answers_that_came_before_an_error_are_not_asked_again():
    function = Hosted()

    def limited(prompts):
        if len(function.prompts) == 256 and not hasattr(function, "has_failed"):
            function.has_failed = True
            raise ConnectionError
        return function(prompts)

    model = asking(limited).fit()
    texts = [f"great {number}" for number in range(300)]
    with pytest.raises(ConnectionError):
        model.predict(texts)
    assert set(model.predict(texts)) == {"positive"} and len(function.prompts) == 300


def test_an_answer_that_names_no_class_is_counted_and_never_guessed():
    model = wb.Prompted(answers={1: "good", 0: "bad"}, model=hosted).fit()
    texts = ["great", "word1", "awful", "word2"]
    with pytest.warns(UserWarning, match="For 2 of 4 texts the model named no single one"):
        assert model.predict(texts).tolist() == [1, None, 0, None]
        assert model.predict_proba(texts)[1].tolist() == [0.5, 0.5]
        assert model.score(texts, [1, 0, 0, 1]) == 0.5


@pytest.mark.filterwarnings("ignore:For .* texts")
def test_the_views_count_an_unanswered_text_as_wrong(pair, home):
    replies = np.array([Hosted.reply(text) for text in pair.target.texts])
    said = np.select([replies == "Good.", replies == "It is bad"], ["positive", "negative"], "")
    right = said == pair.target.labels
    assert (said == "").any()
    model = asking(hosted)
    assert (pair.correct(model) == right).all()
    assert pair.accuracies(model).set_index("tested on").accuracy["target"] == right.mean()
    assert len(wb.class_gains(pair, model, "no-da")) == 4 and len(wb.slices(pair, model, "no-da", by="length")) > 1
    assert len(wb.explain(pair, model, ["great word1"]))
    with pytest.warns(UserWarning, match=f"For {(said == '').sum()} of 400 texts"):
        scores = wb.compare({"mine": model, "no-da": "no-da"}, [pair], workers=1).scores
    assert scores.set_index("method").accuracy["mine"] == right.mean()


@pytest.mark.filterwarnings("ignore:For .* texts")
def test_it_teaches_a_student_that_no_longer_needs_it(domains, tmp_path):
    source, target = domains
    function = Hosted()
    student, plain = (
        wb.SelfTraining(teacher=teacher, teacher_options=options, rounds=1).fit(
            source.texts, source.labels, None, target
        )
        for teacher, options in [("prompted", {"model": function, "answers": ANSWERS}), ("tfidf", None)]
    )
    wb.save(student, tmp_path / "student")
    assert wb.load(tmp_path / "student").score(target.texts, target.labels) > plain.score(target.texts, target.labels)
    assert len(function.prompts) == len(set(target.unlabeled))


def test_it_holds_no_text_when_it_is_saved(language_model_folder, domains, tmp_path, home):
    secret = "great xylophone"
    texts = [secret, *domains[0].texts[1:]]
    for model in asking(hosted), asking(language_model_folder, calibrate=True):
        model.fit(texts, domains[0].labels).predict([secret])
        wb.save(model, tmp_path / "model")
        with zipfile.ZipFile(tmp_path / "model") as archive:
            assert not any(b"xylophone" in archive.read(name) for name in archive.namelist())
        assert b"xylophone" not in pickle.dumps(model)
    assert b"xylophone" not in (cache.folder() / "vectors.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({"answers": {"positive": "good"}}, None, "each of the classes"),
        ({"answers": ANSWERS | {"neutral": "so-so"}}, None, "each of the classes"),
        ({"answers": {"positive": "Good", "negative": "good!"}}, None, "its own words"),
        ({"answers": {"positive": "+", "negative": "bad"}}, None, "its own words"),
        ({"answers": ["bad", "good"]}, None, "answers must"),
        ({"answers": None, "question": None}, [0, 1], r"cannot tell what the labels \[0, 1\] mean"),
        ({"calibrate": True}, None, "gives no scores"),
        ({"max_tokens": 9}, None, "whole texts"),
        ({"model": "some/name", "max_tokens": 0}, None, "max_tokens must be"),
        ({"model": lambda prompts: ["good"]}, None, "must give 2 answers"),
        ({"model": lambda prompts: [None] * len(prompts)}, None, "not a string"),
    ],
)
def test_bad_settings_and_bad_replies_are_named(settings, labels, message):
    model = asking(hosted).set_params(**settings)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(["a", "b"], labels or ["negative", "positive"]).predict(["great", "awful"])


def test_a_chat_model_is_scored_by_its_next_token_whatever_shares_the_batch(tmp_path):
    import torch
    from pretrained_models import untrained_chat_model
    from transformers import AutoModelForCausalLM, AutoTokenizer

    texts = ["one", "two three one two three", "three two"]
    folder = untrained_chat_model(tmp_path, texts)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    expected = []
    for text in texts:
        ids = tokenizer(f"user {text} two assistant", return_tensors="pt").input_ids
        expected.append(network(ids).logits[0, -1].softmax(0)[tokenizer.encode("bad good")].tolist())
    np.testing.assert_allclose(asking(folder, question="two").fit().transform(texts), expected, rtol=1e-4)


def test_a_model_that_would_say_none_of_the_answers_gives_no_class(language_model_folder):
    model = asking(language_model_folder, answers={"positive": "user", "negative": "assistant"}).fit()
    with pytest.warns(UserWarning, match="For 1 of 1 texts"):
        assert model.predict(["great"]).tolist() == [None]
    with pytest.raises(ValueError, match="start with the same token"):
        model.set_params(answers={"positive": "good user", "negative": "good assistant"}).fit().predict(["great"])


def test_the_sources_labels_set_the_threshold_only_if_asked(language_model_folder, domains):
    texts = domains[0].texts
    lopsided = ["positive"] * 300 + ["negative"] * 100
    plain, calibrated = (asking(language_model_folder, calibrate=flag).fit(texts, lopsided) for flag in (False, True))
    assert (plain.predict(texts) == asking(language_model_folder).fit().predict(texts)).all()
    assert np.mean(plain.predict(texts) == "positive") < 0.6
    assert np.mean(calibrated.predict(texts) == "positive") == 0.75


def test_a_long_text_is_cut_and_its_question_is_not(language_model_folder, monkeypatch):
    asked = []
    monkeypatch.setattr(prompted, "chances", lambda _, __, prompts, answers: asked.extend(prompts) or [[0, 1]])
    model = asking(language_model_folder, max_tokens=2).fit()
    model.predict(["great word1 awful"])
    assert asked == ["great word1\n\nGood or bad?"]
    assert model.characters_read(["great word1 awful", "great", ""]) == [11, 5, 0]
    with pytest.warns(UserWarning, match="only the first 400 tokens"):
        asking(language_model_folder).fit().predict(["great " * 401])


def test_another_model_finds_the_answers_to_the_same_question_in_the_store(language_model_folder, home):
    def steps_of(**settings):
        steps = []
        with progress.listen(steps.append):
            asking(language_model_folder, **settings).fit().predict(["great word1"])
        return len(steps)

    assert [steps_of(), steps_of(), steps_of(question="word2"), steps_of(max_tokens=1)] == [1, 0, 1, 1]


def test_the_stored_baselines_hold_every_planned_job_and_their_table_is_of_those_scores():
    from workbench.studies.reports import PRESETS, stored_report

    report = stored_report("baselines")
    planned = {(job.variant, job.source, job.target) for job in PRESETS["baselines"].plan()}
    assert set(report.scores[["variant", "source", "target"]].itertuples(index=False, name=None)) == planned
    table = report.tables["Accuracy and time"].set_index("model")
    for variant, own in report.scores.groupby("variant"):
        task, model = variant.split(": ")
        found = table.loc[model, [f"accuracy, {task}", f"seconds, {task}"]].tolist()
        assert found == pytest.approx([own.accuracy.mean(), own.seconds.median()], rel=1e-3)
