"""Which installs, manifests and imports bring back a dependency that was ruled out."""

import pytest

from tests.advice.acts import edit, shell, warning
from tests.support.archive import entry

# What was ruled out, what brings it back, and what only looks as if it did.
CASES = [
    (
        "Celery",
        ["$ uv add 'celery[sqs]'", "a.py from celery import Celery", "requirements.txt Celery==5"],
        ["a.py import accelery"],
    ),
    ("PyYAML", ["a.py import yaml"], ["$ pip install ruamel"]),
    (
        "MongoDB",
        ["$ pip install pymongo", "$ npm i mongoose", "A.cs using MongoDB.Driver;"],
        ["$ pip install numpy"],
    ),
    (
        "Moment.js",
        ["a.ts import m from 'moment/locale'", 'package.json "moment": "^2",'],
        ["a.ts const moment = now()"],
    ),
    ("date-fns", ["$ bash -c 'pnpm add date-fns@3'"], ["$ npm i date"]),
    ("Prisma", ["a.ts import {P} from '@prisma/client'"], ["a.ts import p from './prisma'"]),
    ("`@aws-sdk/client-sqs`", ["$ npm i @aws-sdk/client-sqs"], ["$ npm i @aws-sdk/client-s3"]),
    ("Amazon SQS", ["$ npm i @aws-sdk/client-sqs"], ["$ npm i amazon-cognito-identity-js"]),
    (
        "github.com/go-sql-driver/mysql",
        ["$ go get github.com/go-sql-driver/mysql", 'a.go import _ "github.com/go-sql-driver/mysql"'],
        ["$ go get github.com/lib/pq", "$ go get github.com/go-sql-driver/mysql@none"],
    ),
    (
        "Token bucket (`golang.org/x/time/rate`)",
        ['a.go import "golang.org/x/time/rate"', "go.mod require golang.org/x/time v0.5.0"],
        ['a.go import "time"', "$ go get golang.org/x/sync"],
    ),
    ("GORM", ["$ go get gorm.io/gorm"], ["$ go get github.com/google/uuid"]),
    (
        "Redis",
        ["go.mod require github.com/redis/go-redis/v9 v9.0.0", "$ npm i ioredis"],
        ["$ npm i rediscover"],
    ),
    ("logrus", ['a.go import log "github.com/sirupsen/logrus"'], ['a.go import "log"']),
    (
        "async-std",
        ["$ cargo add async-std", "a.rs use async_std::task;", 'Cargo.toml async-std = "1"'],
        ["a.rs use std::fs;"],
    ),
    (
        "Sidekiq",
        ["$ bundle add sidekiq", "Gemfile gem 'sidekiq'", "a.rb require 'sidekiq/web'"],
        ["$ gem uninstall sidekiq"],
    ),
    (
        "Gson",
        [
            "A.java import com.google.gson.Gson;",
            "pom.xml <artifactId>gson</artifactId>",
            "build.gradle api 'com.google.code.gson:gson:2'",
        ],
        ["A.java import com.google.common.base.Joiner;"],
    ),
    (
        "com.google.code.gson:gson",
        ["A.java import com.google.gson.Gson;", "pom.xml <artifactId>gson</artifactId>"],
        ["A.java import com.google.inject.Inject;"],
    ),
    (
        "Newtonsoft.Json",
        ["$ dotnet add package Newtonsoft.Json", "A.cs using Newtonsoft.Json.Linq;"],
        ["A.cs using System.Text.Json;"],
    ),
    (
        "Entity Framework Core",
        ['A.csproj <PackageReference Include="Microsoft.EntityFrameworkCore.Sqlite" />'],
        ["A.cs using Microsoft.Extensions.Logging;"],
    ),
    (
        "Google Cloud Storage",
        ["$ pip install google-cloud-storage"],
        ["$ pip install google-auth", "$ pip install google-cloud-pubsub"],
    ),
    ("requests", ["a.py import requests"], ["a.py from urllib import request"]),
    ("pytest-xdist", ["$ pip install pytest-xdist"], ["$ pip install pytest"]),
    (
        "localStorage",
        ["a.ts window.localStorage.setItem('t', t)"],
        ["a.ts log('localStorage')", "tests/README.md localStorage.x"],
    ),
    (
        "Keeping the email in localStorage",
        ["a.ts localStorage.setItem('email', to)"],
        ["a.ts localStorage.setItem('theme', t)"],
    ),
    ("Day.js", ["$ npm i dayjs", "Dockerfile RUN apk add git && npm i dayjs"], []),
    ("Hibernate/JPA", ["A.java import org.hibernate.Session;"], []),
    ("Jest", ["$ npm i -D jest", "a.ts import '@jest/globals'"], ["$ npm i -D @testing-library/jest-dom"]),
    ("Pickle", ["a.py import pickle"], []),
    ("CSV exports", ["export.py import csv"], ["a.py import csv"]),
    (
        "UUID primary keys",
        ["a.py import uuid\nid = Column(primary_key=True)"],
        ["a.py import uuid\nuuid.uuid4()"],
    ),
    ("JSON markers in the log", [], ['Cargo.toml log = "0.4"']),
    ("Stripping markdown headings in one provider", [], ["$ pip install markdown"]),
    ("Replacing go-git with the git CLI", [], ["$ go get github.com/go-git/go-git/v5"]),
]


def act(text):
    path, _, rest = text.partition(" ")
    return shell(rest) if path == "$" else edit(rest, path=path)


@pytest.mark.parametrize(("name", "relapses", "others"), CASES, ids=[each[0] for each in CASES])
def test_a_rejected_option_is_known_by_its_package(archive, advisor, name, relapses, others):
    archive.commit(entry("LIB-001", "Write our own", alternatives=[{"name": name}]))
    watching = advisor()
    assert [each for each in relapses + others if warning(watching, act(each), each)] == relapses


def test_what_the_project_uses_for_something_else_is_only_context(archive, advisor):
    lost = entry("JOB-001", "Queue jobs in PostgreSQL", alternatives=[{"name": "Redis"}], files=["jobs.py"])
    archive.commit(lost, files={"cache.py": "import redis\n"})
    watching = advisor()
    advice = watching.on_tool("s", edit("import redis", path="sessions.py"))
    assert "JOB-001" in advice.for_agent and not advice.for_user
    assert warning(watching, edit("import redis", path="jobs.py"))
    (archive.project.root / "cache.py").write_text("")
    assert warning(watching, edit("import redis", path="sessions.py"), "later")


def test_a_dependency_left_in_the_manifest_is_not_in_use(archive, advisor):
    files = {"requirements.txt": "redis\n", "a.py": "# import redis\n", "notes.md": "import redis\n"}
    archive.commit(entry("JOB-001", "Redis", status="REJECTED"), files=files)
    assert warning(advisor(), edit("import redis"))


def test_a_ban_holds_though_old_code_breaks_it(archive, advisor):
    rules = ["Do not use axios", "Never call `datetime.utcnow`", "No lodash in billing"]
    files = {"old.js": "import 'axios'\nimport 'lodash'\n", "old.py": "datetime.utcnow()\n"}
    archive.commit(entry("WEB-001", "House rules", constraints=rules), files=files)
    watching = advisor()
    assert warning(watching, edit("import 'axios'", path="new.js"))
    assert warning(watching, edit("at = datetime.utcnow()"))
    assert not warning(watching, edit("import 'lodash'", path="web/new.js"))
    assert warning(watching, edit("import 'lodash'", path="billing/new.js"))


@pytest.mark.parametrize(
    ("rule", "breach", "others"),
    [
        (
            "Do not use subprocess with shell=True",
            "a.py import subprocess\nrun(shell=True)",
            ["a.py import subprocess\nrun(check=True)"],
        ),
        ("Never use hashlib for passwords", "passwords.py import hashlib", ["a.py import hashlib"]),
        (
            "Never import pandas in the web process",
            "web/a.py import pandas",
            ["scripts/a.py import pandas", "$ pip install pandas"],
        ),
        ("Do not add lodash to the bundle", "$ npm i lodash", []),
        ("No unwrap() in library code", "a.rs g().unwrap()", ["a.rs g().unwrap_or(0)"]),
    ],
)
def test_a_constraint_holds_where_it_says(archive, advisor, rule, breach, others):
    archive.commit(entry("RULE-001", "House rules", constraints=[rule]))
    assert [each for each in (breach, *others) if warning(advisor(), act(each), each)] == [breach]


def test_a_command_with_several_relapses_names_them_all(archive, advisor):
    archive.commit(
        *(entry(f"LIB-00{n}", name, status="REJECTED") for n, name in enumerate(["httpx", "pytz"]))
    )
    said = advisor().on_tool("s", shell("pip install httpx pytz")).for_user
    assert '"httpx" in LIB-000' in said and 'Also "pytz" in LIB-001.' in said


def test_the_projects_own_module_is_no_dependency(archive, advisor):
    archive.commit(entry("CLI-001", "Flags", alternatives=[{"name": "Click"}]), files={"src/click.py": ""})
    archive.project.commit("Go", {"go.mod": "module example.com/svc\n"})
    assert not warning(advisor(), edit("import click", path="src/app.py"))
    assert not warning(advisor(), edit('import "example.com/svc/click"', path="a.go"))


def test_what_was_chosen_is_never_the_dead_end(archive, advisor):
    archive.commit(
        entry("DB-002", "Read the old shop with pymysql", alternatives=[{"name": "MySQL Connector"}])
    )
    assert not warning(advisor(), shell("pip install pymysql"))


def test_only_a_constraint_that_came_with_the_backtrack_holds(archive, advisor):
    tried = entry("NET-001", "Our own event loop", constraints=["Never import threading"])
    archive.commit(tried)
    archive.commit(
        tried.revise("user", status="BACKTRACKED", constraints=[*tried.constraints, "Do not use gevent"])
    )
    assert not warning(advisor(), edit("import threading"))
    assert warning(advisor(), edit("import gevent"))


def test_a_library_that_a_later_decision_chose_for_something_else_may_be_installed(archive, advisor):
    archive.commit(
        entry("JOB-001", "Queue jobs in PostgreSQL", alternatives=[{"name": "Redis"}], files=["jobs.py"])
    )
    # Its header is earlier, as that of a teammate in another time zone can be.
    archive.commit(entry("WEB-001", "Keep sessions in Redis", timestamp="2020-01-01 09:00"))
    assert not warning(advisor(), shell("pip install redis"))
    assert warning(advisor(), edit("import redis", path="jobs.py"))
