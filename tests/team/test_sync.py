"""What leaves, what arrives, and how clones come to agree."""

from datetime import timedelta

from historian.search.copies import mark_of
from tests.support.archive import entry


def stored(postgres, database):
    return str(postgres.sql("SELECT * FROM historian.revisions", database=database))


def test_a_decision_reaches_another_repository_with_its_author_and_commit(api, web):
    commit = api.commit(entry(why="No passwords to leak."))
    assert api.sync()[1:3] == (1, 0)
    assert web.sync()[1:3] == (0, 1)
    [found] = web.team.search("why do we have no passwords?")
    assert (found.name, found.author, found.commit) == ("acme/api:AUTH-001", "Dev", commit)
    assert web.team.named("auth-001") == web.team.named("acme/api:AUTH-001") == [found]
    assert web.team.named("acme/web:AUTH-001") == api.team.records() == []


def test_a_second_sync_moves_nothing(api, web, postgres, database):
    api.commit(entry())
    api.sync(), web.sync()
    before = stored(postgres, database)
    assert api.sync()[1:3] == web.sync()[1:3] == (0, 0)
    (api.project.workspace().repository.state_dir / "team.db").unlink()
    api.sync()
    assert stored(postgres, database) == before


def test_only_committed_and_confirmed_entries_leave(api, web):
    api.record("Queue jobs in PostgreSQL", why="One service fewer.")
    unreviewed = api.record("Cache pages in Redis", author="agent", area="CACHE")
    api.project.historian("record", "Tabs over spaces", "--global")
    api.project.write("docs/adr/0001-go.md", "# Use Go\n\n## Status\n\nAccepted\n\n## Decision\n\nUse Go.\n")
    api.project.historian("import", "docs/adr")
    assert len(api.project.entries()) >= 3
    api.sync()
    assert web.seen() == ["Queue jobs in PostgreSQL"]
    api.correct(unreviewed.id)
    api.sync()
    assert web.seen() == ["Cache pages in Redis", "Queue jobs in PostgreSQL"]


def test_what_a_context_quotes_from_the_chat_stays_at_home(api, web, postgres, database):
    api.commit(
        entry(context="The request: “Fix the “wretched” login. Now!”"),
        entry("DB-001", "SQLite", context="Said in the session: “so slow” “wretched”\nIt runs on phones."),
    )
    api.sync(), web.sync()
    assert {each.entry.context for each in web.team.records()} == {"", "It runs on phones."}
    assert "wretched" not in stored(postgres, database)


def test_an_agents_unreviewed_change_to_a_shared_entry_stays_at_home(api, web, postgres, database):
    first = api.record("Queue jobs in PostgreSQL", why="One service fewer.")
    api.sync()
    api.record(first.title, author="agent", updates=first.id, status="BACKTRACKED", why="Locks pile up.")
    api.sync()
    assert "Locks pile up" not in stored(postgres, database)


def test_words_corrected_before_the_first_sync_never_leave(api, postgres, database):
    first = api.record("Queue jobs in PostgreSQL", why="The other team is hopeless.")
    api.correct(first.id, why="One service fewer.")
    api.sync()
    assert "One service fewer" in stored(postgres, database)
    assert "hopeless" not in stored(postgres, database)


def test_a_confirmed_entry_gains_its_commit_and_stays_one_row(api, web):
    decision = api.record("Queue jobs in PostgreSQL")
    api.sync(), web.sync()
    assert web.team.records()[0].commit is None
    commit = api.commit(decision)
    api.sync(), web.sync()
    [found] = web.team.search("queue")
    assert found.commit == commit and web.team.life(found) == [found]


def test_concurrent_edits_converge_and_the_loser_is_kept(api, web):
    api.commit(entry(why="First."))
    twin = api.twin()
    api.correct("AUTH-001", why="The earlier edit.")
    twin.correct("AUTH-001", why="The later edit.")
    for clone in (twin, api, twin, web):  # the loser arrives last
        clone.sync()
    for clone in (api, twin, web):
        [current] = clone.team.named("AUTH-001")
        assert (current.entry.why, current.author) == ("The later edit.", "Dev Two")
        reasons = [each.entry.why for each in clone.team.life(current)]
        assert reasons == ["First.", "The earlier edit.", "The later edit."]
    assert web.team.search("earlier") == []


def test_a_correction_wins_although_its_parents_clock_ran_ahead(api, web):
    ahead = entry(why="First.")
    api.commit(ahead.model_copy(update={"revised": ahead.revised + timedelta(days=2)}))
    api.correct("AUTH-001", why="Second.")
    api.sync(), web.sync()
    assert [each.entry.why for each in web.team.records()] == ["Second."]


def test_retiring_and_restoring_propagate(api, web):
    api.commit(entry(author="agent"))
    for act, in_force in ((api.writer("agent").retire, False), (api.writer("agent").restore, True)):
        act("AUTH-001")
        api.sync(), web.sync()
        assert [not mark_of(each.entry) for each in web.team.records()] == [in_force]


def test_a_dropped_entry_is_withdrawn_and_can_come_back(api, web, postgres, database):
    decision = api.record("Queue jobs in PostgreSQL")
    api.sync()
    assert web.seen() == [decision.title]
    api.writer().drop(decision.id)
    api.sync()
    assert web.seen() == web.team.search("queue") == []
    assert "Queue" not in stored(postgres, database)
    assert b"queue" not in web.bytes_on_disk().lower()
    api.writer().restore(decision.id)
    api.sync()
    assert web.seen() == [decision.title]


def test_a_forgotten_entry_is_forgotten_everywhere_and_no_clone_brings_it_back(api, web, postgres, database):
    api.commit(entry(title="Zanzibar tuples"), entry("DB-001", "Keep SQLite"))
    twin = api.twin()
    api.sync()
    assert len(web.seen()) == 2
    api.writer().forget("AUTH-001")
    api.sync(), twin.sync()
    assert web.seen() == ["Keep SQLite"]
    assert "Zanzibar" not in stored(postgres, database)
    assert b"zanzibar" not in web.bytes_on_disk().lower()


def test_a_new_name_takes_this_clones_entries_along_and_no_others(api, web, url, postgres, database):
    api.commit(entry())
    web.join(url, "acme/api").commit(entry(title="Passkeys"))
    api.sync(), web.sync()
    query = "SELECT repository, body::json->>'title' FROM historian.revisions WHERE body > '' ORDER BY 2"
    for name in ("acme/server", "acme/api"):
        api.join(url, name).sync()
        assert postgres.sql(query, database=database) == [(name, "Magic links"), ("acme/api", "Passkeys")]
        assert [each.name for each in web.sync() and web.team.records()] == [f"{name}:AUTH-001"]


def test_a_forgotten_entry_is_forgotten_under_every_name(api, web, url, postgres, database):
    api.commit(entry(title="Zanzibar tuples"))
    api.sync(), api.twin().join(url, "acme/server").sync()
    assert web.seen() == ["Zanzibar tuples"]
    api.writer().forget("AUTH-001")
    assert api.seen() == web.seen() == []
    assert "Zanzibar" not in stored(postgres, database)
    assert b"zanzibar" not in web.bytes_on_disk().lower()


def test_forgetting_what_never_left_sends_only_its_random_key(api, postgres, database):
    api.sync()
    api.writer().forget(api.record("Cache pages in Redis", author="agent").id)
    assert api.sync().sent == 1
    assert postgres.sql("SELECT author, body FROM historian.revisions", database=database) == [("", None)]


def test_one_id_in_two_repositories_is_two_entries(api, web):
    api.commit(entry(title="Magic links"))
    web.commit(entry(title="Passkeys"))
    api.sync()
    assert (web.seen(), api.seen()) == (["Magic links"], ["Passkeys"])
    assert {each.name for each in api.team.named("AUTH-001")} == {"acme/api:AUTH-001", "acme/web:AUTH-001"}


def test_what_git_already_brought_is_not_shown_as_a_teammates(api):
    api.commit(entry())
    twin = api.twin()
    api.record("Queue jobs in PostgreSQL")
    api.sync()
    assert twin.seen() == ["Queue jobs in PostgreSQL"]


def test_an_own_unreviewed_change_does_not_make_the_shared_revision_a_teammates(api):
    first = api.record("Queue jobs in PostgreSQL", why="One service fewer.")
    api.sync()
    api.record(first.title, author="agent", updates=first.id, why="And transactions.")
    assert api.seen() == []


def test_renaming_a_repository_does_not_double_its_entries(api, web, url):
    api.commit(entry())
    api.sync()
    api.join(url, "acme/backend").sync()
    web.sync()
    assert [each.name for each in web.team.records()] == ["acme/backend:AUTH-001"]
    api.writer().retire("AUTH-001")
    api.sync(), web.sync()
    assert [not mark_of(each.entry) for each in web.team.records()] == [False]


def test_text_stays_text(api, web):
    words = "'); DROP TABLE historian.revisions; -- %s %(x)s $1 \\u0000 \\ 日本語 🙂"
    api.record(words, why=words)
    api.sync()
    assert web.seen() == [words]
    assert web.team.search(f'"{words} NEAR(*')[0].entry.why == words


def test_an_oversized_entry_is_named_and_holds_nothing_up(api, web):
    api.commit(entry(why="Long words. " * 4000), entry("DB-001", "Keep SQLite"))
    assert api.sync().too_large == ["AUTH-001"]
    assert web.seen() == ["Keep SQLite"]


def test_rows_that_cannot_be_read_are_passed_over(api, web, url):
    from historian.protocols.team_format import TeamRow
    from historian.team.store import opened

    bodies = ["not json", '{"format": 2}', "[" * 20_000, '{"format": 1, "key": 5}']
    with opened(url) as store:
        store.push("acme/odd", [TeamRow(f"k{n}", "r", "1", "x", None, body) for n, body in enumerate(bodies)])
        store.push("acme/odd", [TeamRow("unranked", "r", "", "x", None, "{}")])
    api.commit(entry())
    api.sync()
    assert web.seen() == ["Magic links"]


def test_every_branchs_revisions_are_shared_from_any_branch(api, web):
    first = entry()
    api.commit(first)
    api.git("switch", "-qc", "spike")
    api.commit(first.revise("user", status="BACKTRACKED"), entry("AUTH-002", "Passkeys"))
    api.git("switch", "-q", "main")
    assert api.sync()[1:3] == (3, 0)
    assert web.seen() == ["Magic links", "Passkeys"]
    api.git("switch", "-q", "spike")
    assert api.sync()[1:3] == (0, 0)
