"""Every table, in five databases that differ in how long their contents must last.

Released migrations never change. To change a table, append one.
"""

from historian.storage.database import Schema

_TOKENIZER = "porter unicode61 remove_diacritics 2"

_FIRST_LEDGER = """
    CREATE TABLE revisions (
        revision TEXT PRIMARY KEY, key TEXT NOT NULL, id TEXT NOT NULL, parent TEXT NOT NULL,
        body TEXT NOT NULL, state TEXT NOT NULL, commit_id TEXT,
        worktree TEXT NOT NULL, branch TEXT NOT NULL, session TEXT NOT NULL, change INTEGER NOT NULL
    );
    CREATE INDEX revisions_by_key ON revisions (key);
    CREATE INDEX revisions_by_state ON revisions (state);
    CREATE INDEX revisions_by_change ON revisions (change);
    CREATE INDEX revisions_by_commit ON revisions (commit_id);
    CREATE TABLE numbers (area TEXT PRIMARY KEY, highest INTEGER NOT NULL);
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
_MORE_LEDGER_TABLES = """
    ALTER TABLE revisions ADD COLUMN exported_from TEXT;
    CREATE TABLE progress (last_change INTEGER NOT NULL, chat_removed INTEGER NOT NULL);
    CREATE TABLE forgotten (key TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE work_trees (
        name TEXT PRIMARY KEY, branch TEXT, detached_tip TEXT, head_stamp TEXT, authored TEXT,
        forgotten_at TEXT, reverting TEXT, doubted TEXT, mined TEXT, agents_stamp TEXT, unwired TEXT
    ) WITHOUT ROWID;
    CREATE TABLE branches (name TEXT PRIMARY KEY, tip TEXT, pull_request_session TEXT) WITHOUT ROWID;
    CREATE TABLE renderings (worktree TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE stashed (worktree TEXT, key TEXT, stash TEXT, PRIMARY KEY (worktree, key)) WITHOUT ROWID;
    CREATE TABLE asked_deviations (key TEXT, finding TEXT, PRIMARY KEY (key, finding)) WITHOUT ROWID;
    CREATE TABLE exported_adrs (folder TEXT, key TEXT, name TEXT, PRIMARY KEY (folder, key)) WITHOUT ROWID;
    CREATE TABLE drafts (
        number INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL UNIQUE, body TEXT, rank REAL
    );
    CREATE TABLE imported_turns (digest BLOB PRIMARY KEY, judged INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE usage (
        day TEXT PRIMARY KEY, calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL, cost REAL NOT NULL
    ) WITHOUT ROWID;
"""
# A note was named `kind` or `kind:subject`.
_NOTES_INTO_TABLES = """
    CREATE VIEW old AS SELECT substr(name, 1, instr(name || ':', ':') - 1) AS kind,
        substr(name, instr(name || ':', ':') + 1) AS subject, value AS held FROM notes;
    INSERT INTO progress SELECT coalesce(max(iif(kind = 'change', held, 0) + 0), 0),
        coalesce(max(kind = 'chat-removed'), 0) FROM old;
    INSERT INTO forgotten SELECT subject FROM old WHERE kind = 'erased'
        UNION SELECT value FROM json_each((SELECT held FROM old WHERE kind = 'forgotten'));
    INSERT INTO work_trees SELECT subject, max(held) FILTER (WHERE kind = 'branch'),
        max(held) FILTER (WHERE kind = 'detached'), max(held) FILTER (WHERE kind = 'position'),
        max(held) FILTER (WHERE kind = 'authored'), max(held) FILTER (WHERE kind = 'forgotten-at'),
        max(held) FILTER (WHERE kind = 'reverting'), max(held) FILTER (WHERE kind = 'doubted'),
        max(held) FILTER (WHERE kind = 'mined'),
        max(substr(held, 1, instr(held, char(10)) - 1)) FILTER (WHERE kind = 'agents'),
        max(substr(held, instr(held, char(10)) + 1)) FILTER (WHERE kind = 'agents')
        FROM old WHERE kind IN ('branch', 'detached', 'position', 'authored', 'forgotten-at', 'reverting',
        'doubted', 'mined', 'agents') GROUP BY subject;
    INSERT INTO branches SELECT subject, max(held) FILTER (WHERE kind = 'tip'),
        max(held) FILTER (WHERE kind = 'pull-request')
        FROM old WHERE kind IN ('tip', 'pull-request') GROUP BY subject;
    INSERT INTO renderings SELECT subject, held FROM old WHERE kind = 'log';
    INSERT INTO stashed SELECT subject, key, value FROM old, json_each(iif(kind = 'stashed', held, NULL));
    INSERT INTO exported_adrs SELECT subject, key, value FROM old, json_each(iif(kind = 'adr', held, NULL));
    INSERT INTO asked_deviations SELECT substr(subject, 1, instr(subject, ':') - 1),
        substr(subject, instr(subject, ':') + 1) FROM old WHERE kind = 'asked';
    UPDATE revisions SET exported_from = held FROM old WHERE kind = 'exported-from' AND subject = revision;
    DROP VIEW old;
    DROP TABLE notes;
"""
_TURNS = """
    ALTER TABLE revisions ADD COLUMN turn TEXT NOT NULL DEFAULT '';
    ALTER TABLE drafts ADD COLUMN seen_in TEXT;
"""
_CATCHING_UP = """
    ALTER TABLE revisions ADD COLUMN past INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX revisions_by_session ON revisions (session);
    CREATE TABLE judged_turns (session TEXT, began REAL, PRIMARY KEY (session, began)) WITHOUT ROWID;
"""
_REVIEWS = """
    CREATE TABLE reviews (
        number INTEGER PRIMARY KEY, review TEXT NOT NULL, place TEXT NOT NULL, body TEXT NOT NULL
    );
"""
LEDGER = Schema(
    "ledger.db",
    "kept",
    [_FIRST_LEDGER, _MORE_LEDGER_TABLES + _NOTES_INTO_TABLES, _TURNS, _CATCHING_UP, _REVIEWS],
    earlier_files={
        "drafts.db": {"drafts": "drafts"},
        "imports.db": {"turns": "imported_turns"},
        "usage.db": {"usage": "usage"},
    },
)

JOURNAL = Schema(
    "journal.db",
    "expires",
    [
        """
        CREATE TABLE events (
            seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL,
            type TEXT NOT NULL, received REAL NOT NULL, done INTEGER NOT NULL, body BLOB NOT NULL
        );
        CREATE INDEX events_by_session ON events (session, seq);
        CREATE INDEX events_unfinished ON events (seq) WHERE NOT done;
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY, worktree TEXT NOT NULL, seen REAL NOT NULL, body TEXT NOT NULL
        );
        """,
        """
        CREATE TABLE checkpoints (
            thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL, checkpoint_id TEXT NOT NULL,
            parent_checkpoint_id TEXT, type TEXT, checkpoint BLOB, metadata BLOB,
            PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
        );
        CREATE TABLE writes (
            thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL, checkpoint_id TEXT NOT NULL,
            task_id TEXT NOT NULL, idx INTEGER NOT NULL, channel TEXT NOT NULL, type TEXT, value BLOB,
            PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
        );
        CREATE TABLE told (
            number INTEGER PRIMARY KEY, session TEXT, what TEXT, key TEXT, UNIQUE (session, what, key)
        );
        """,
        """
        CREATE TABLE jobs (
            number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, lane TEXT NOT NULL,
            session TEXT NOT NULL, added REAL NOT NULL, progress TEXT NOT NULL, body BLOB NOT NULL
        );
        CREATE INDEX jobs_by_lane ON jobs (lane, number);
        """,
        """
        CREATE TABLE owed (
            number INTEGER PRIMARY KEY, session TEXT NOT NULL, added REAL NOT NULL, event_id TEXT UNIQUE,
            event BLOB, for_agent TEXT NOT NULL, for_user TEXT NOT NULL
        );
        CREATE INDEX owed_by_session ON owed (session);
        """,
    ],
    earlier_files={
        "checkpoints.db": {"checkpoints": "checkpoints", "writes": "writes"},
        "told.db": {"told": "told"},
    },
)

INDEX = Schema(
    "index.db",
    "rebuilt",
    [
        f"""
        CREATE TABLE copies (
            number INTEGER PRIMARY KEY, key, revision, revised, id, status, title, moment, mark, body,
            describes, owner_tree, owner_branch, place, state, commit_id
        );
        CREATE INDEX copies_by_key ON copies (key);
        CREATE INDEX copies_outside_snapshots ON copies (place, commit_id) WHERE place != 'snapshot';
        CREATE INDEX copies_describing ON copies (substr(describes, 1, 7)) WHERE describes != '';
        CREATE TABLE commits (id TEXT PRIMARY KEY, time INTEGER, branch TEXT, keys TEXT) WITHOUT ROWID;
        CREATE TABLE steps (step TEXT, commit_id TEXT, PRIMARY KEY (step, commit_id)) WITHOUT ROWID;
        CREATE TABLE reverts (
            number INTEGER PRIMARY KEY, commit_id TEXT, target TEXT, key TEXT, UNIQUE (commit_id, target, key)
        );
        CREATE INDEX reverts_by_target ON reverts (target);
        CREATE TABLE trees (name TEXT PRIMARY KEY, stamp TEXT, branch TEXT, heads TEXT) WITHOUT ROWID;
        CREATE TABLE absent (commit_id TEXT, tree TEXT, PRIMARY KEY (commit_id, tree)) WITHOUT ROWID;
        CREATE TABLE entries (
            tree, key, number, id, status, title, moment, mark, branch, reverted_by, state, commit_id, born
        );
        CREATE INDEX entries_by_key ON entries (key);
        CREATE INDEX entries_by_moment ON entries (moment);
        CREATE INDEX entries_by_id ON entries (id);
        CREATE VIRTUAL TABLE words USING fts5(title, body, content='', tokenize='{_TOKENIZER}');
        CREATE TABLE areas (area TEXT PRIMARY KEY, highest INTEGER, own INTEGER);
        CREATE TABLE changes (number INTEGER PRIMARY KEY, key);
        CREATE TABLE problems (
            id TEXT, problem TEXT, commit_id TEXT, told INTEGER, PRIMARY KEY (id, problem)
        );
        CREATE TABLE forgotten (key TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE progress (ledger, personal, documents, refs, walking, position);
        INSERT INTO progress VALUES (0, 0, '', '', 0, '[[], ""]');
        """
    ],
    version=5,  # raise it when the tables, the readers of logs and documents, redaction or spelling change
)

# Not in index.db, because these take minutes to work out again, and should outlast a rebuilt index.
# When dead ends come to be read differently, append a migration that empties `dead_ends` and zeroes its
# cursor.
CACHE = Schema(
    "cache.db",
    "rebuilt",
    [
        """
        CREATE TABLE centres (number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, digest, vector);
        CREATE TABLE passages (key TEXT PRIMARY KEY, vectors BLOB);
        CREATE TABLE unembedded (turn INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE);
        CREATE TABLE vector_progress (model TEXT, filling TEXT UNIQUE, cursor INTEGER);
        CREATE TABLE dead_ends (
            term INTEGER, second_term INTEGER, key TEXT, terms BLOB, needed INTEGER,
            PRIMARY KEY (term, second_term, key, terms, needed)
        ) WITHOUT ROWID;
        CREATE INDEX dead_ends_by_key ON dead_ends (key);
        CREATE TABLE dead_end_progress (cursor INTEGER);
        INSERT INTO dead_end_progress VALUES (0);
        CREATE TABLE proofs (
            worktree TEXT NOT NULL, key TEXT NOT NULL, claim TEXT NOT NULL, questioned INTEGER NOT NULL,
            lasting INTEGER NOT NULL, body TEXT NOT NULL, watched TEXT NOT NULL, PRIMARY KEY (worktree, key)
        );
        CREATE TABLE due_proofs (worktree TEXT NOT NULL, key TEXT NOT NULL, UNIQUE (worktree, key));
        CREATE TABLE proof_progress (worktree TEXT PRIMARY KEY, head TEXT, cursor INTEGER, edge TEXT);
        CREATE TABLE scores (id TEXT PRIMARY KEY, rules INTEGER NOT NULL, body TEXT) WITHOUT ROWID;
        CREATE TABLE arrivals (
            name TEXT NOT NULL, time INTEGER NOT NULL, id TEXT NOT NULL, UNIQUE (name, id)
        );
        """,
        # Proofs that were made by looser rules are checked again.
        "INSERT OR IGNORE INTO due_proofs SELECT worktree, key FROM proofs;",
        """
        CREATE TABLE named (term INTEGER, key TEXT, time TEXT, PRIMARY KEY (term, key)) WITHOUT ROWID;
        CREATE INDEX named_by_key ON named (key);
        CREATE TABLE due_code (key TEXT UNIQUE, looked INTEGER);
        CREATE TABLE removed_code (
            number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT, digest INTEGER, path TEXT, commit_id TEXT,
            kinds BLOB, names BLOB, gone BLOB, UNIQUE (key, digest, commit_id)
        );
        CREATE TABLE stretches (
            stretch INTEGER, passage INTEGER, PRIMARY KEY (stretch, passage)
        ) WITHOUT ROWID;
        CREATE INDEX stretches_by_passage ON stretches (passage);
        DELETE FROM dead_ends;
        UPDATE dead_end_progress SET cursor = 0;
        """,
    ],
    earlier_files={
        "vectors.db": {
            "centres": "centres",
            "passages": "passages",
            "backlog": "unembedded",
            "state": "vector_progress",
        },
        "proofs.db": {"proofs": "proofs", "due": "due_proofs", "positions": "proof_progress"},
        "mining.db": {"scores": "scores", "arrivals": "arrivals"},
        "dead-ends.db": {},
    },
    pragmas=["cache_size = -256"],  # in kB; the system caches the file anyway
)

TEAM = Schema(
    "team.db",
    "fetched",
    [
        f"""
        CREATE TABLE revisions (
            seq INTEGER PRIMARY KEY, repository, key, revision, precedence, author, commit_id, body
        );
        CREATE UNIQUE INDEX revisions_by_key ON revisions (key, repository, revision);
        CREATE VIRTUAL TABLE words USING fts5(title, body, tokenize='{_TOKENIZER}');
        CREATE TABLE sent (key, revision, standing, PRIMARY KEY (key, revision)) WITHOUT ROWID;
        CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
        """,
        """
        CREATE TABLE progress (
            repository TEXT, token TEXT, problem TEXT, told TEXT, pushed INTEGER, pulled INTEGER,
            searchable INTEGER, unscrubbed INTEGER, synced INTEGER, failed INTEGER, failures INTEGER
        );
        INSERT INTO progress SELECT coalesce(max(value) FILTER (WHERE name = 'repository'), ''),
            coalesce(max(value) FILTER (WHERE name = 'token'), ''),
            coalesce(max(value) FILTER (WHERE name = 'problem'), ''),
            coalesce(max(value) FILTER (WHERE name = 'told'), ''),
            total(iif(name = 'pushed', value, 0)), total(iif(name = 'pulled', value, 0)),
            total(iif(name = 'indexed', value, 0)), total(iif(name = 'unscrubbed', value, 0)),
            total(iif(name = 'synced', value, 0)), total(iif(name = 'failed', value, 0)),
            total(iif(name = 'failures', value, 0)) FROM notes;
        DROP TABLE notes;
        """,
    ],
    pragmas=["page_size = 16384", "cache_size = -32000"],  # large pages halve the time of a first sync
)
