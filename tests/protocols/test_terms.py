import subprocess
import sys

import pytest

from historian.agents.rules.subjects import same_subject
from historian.protocols.proposal import Proposal
from historian.protocols.text.words import all_terms, subject_terms, whole_terms, word_sequence


@pytest.mark.parametrize("text", ["rotateTokens", "rotating a token", "token rotation", "ROTATE_TOKENS"])
def test_forms_of_a_word_share_a_term(text):
    assert whole_terms("rotate token") <= all_terms(text)


@pytest.mark.parametrize(("one", "other"), [("C", "C++"), ("C", "C#"), ("Before saving", "After saving")])
def test_a_symbol_or_a_small_word_sets_two_subjects_apart(one, other):
    assert subject_terms(one) != subject_terms(other)


@pytest.mark.parametrize("title", ["No Redis cache", "Remove the Redis cache", "Dropping the Redis cache"])
def test_a_negated_title_is_another_subject(title):
    assert not same_subject(Proposal(title=title), Proposal(title="Redis cache"))


def test_chinese_is_compared_by_its_characters():
    assert word_sequence("用SQLite数据库") == ["用", "sqlite", "数", "据", "库"]
    assert whole_terms("用SQLite数据库") == {"sqlite", "数据", "据库"}


def test_importing_the_rules_does_not_load_the_stemmer():
    modules = "historian.agents.rules.dead_ends, historian.agents.rules.signals"
    code = f"import sys, {modules}; assert 'Stemmer' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
