import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.archive import entry

FOUND = [
    ("client", "Wrap HttpClient"),
    ("httpclient", "Wrap HttpClient"),
    ("HTTPClient", "One http client"),
    ("parser", "Keep XMLParser"),
    ("postgres", "Move to PostgreSQL"),
    ("postgres", "move to postgresql"),
    ("PostgreSQL", "Move to Postgres"),
    ("postgresql", "Move to Postgres"),
    ("mongo", "Leave MongoDB"),
    ("retry", "Set retry_policy"),
    ("cache", "No caching"),
    ("kube", "Run on Kubernetes"),
    ("c++", "Write it in C++17"),
    ("C#", "Write it in C#"),
    ("don't", "Don’t shard"),
    ("cafe\u0301ine", "Caféine"),
    ("为什么不用数据库？", "我们选择了SQLite数据库"),
    ("sqlite", "我们选择了SQLite数据库"),
    ("锁", "不用锁了"),
    ("キャッシュ", "キャッシュを使わない"),
    ("캐시", "\u110f\u1162\u1109\u1175를 끈다"),
    ("डेटाबेस", "हमने डेटाबेस चुना"),
]


@pytest.mark.parametrize(("question", "text"), FOUND)
def test_other_spellings_are_found(archive, question, text):
    archive.commit(entry(why=text), entry("DB-001", "Plain C", why="据说"))
    assert [hit.record.entry.why for hit in archive.history().search(question)] == [text]


def test_headings_and_labels_match_nothing(archive):
    archive.commit(entry(context="iOS.", alternatives=[{"name": "JWT"}]))
    assert archive.history().search("context alternatives rejected recorded revision unreviewed") == []


def test_a_title_counts_for_more_and_old_words_for_nothing(archive):
    changed = entry("API-001", "Queue")
    archive.commit(entry(title="Links", why="A queue"), entry("DB-001", "Queue", why="A link"), changed)
    archive.history()
    archive.pend(changed.revise("user", title="Cron"))
    assert [hit.record.entry.id for hit in archive.history().search("queue")] == ["DB-001", "AUTH-001"]


def test_any_text_is_a_query_or_a_reference(archive):
    archive.commit(entry())
    history = archive.history()

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters() | st.sampled_from("\"'*^:(){}-+#\0\udc80 ")))
    def check(text):
        assert history.search(f"magic {text} NEAR AND")[0].record.entry.id == "AUTH-001"
        assert history.find(f"?{text}") is None

    check()
