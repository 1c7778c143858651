"""What manifests declare, source files import and commands install."""

import pytest

from historian.protocols.text import shell
from historian.protocols.text.packages import packages_in

FILES = [
    (
        "a.py",
        "import os, redis.asyncio as r\nfrom .x import y\n    from yaml import load",
        "os redis.asyncio yaml",
    ),
    ("a.py", '"""Usage:\nimport redis\n"""\n# import flask\nTEXT = """\nimport celery\n"""', ""),
    (
        "a.tsx",
        "import a, {b} from '@x/y/z'\nimport './a.css'\nconst m = require(\"moment\")",
        "@x/y/z moment",
    ),
    (
        "a.js",
        "import {\n a,\n} from 'node:fs'\nexport * from 'rxjs'\nawait import('lodash')",
        "fs rxjs lodash",
    ),
    ("a.ts", "/* import 'a'\n*/\n// require('b')\nexport const name = 'redis'", ""),
    (
        "a.go",
        'import (\n\t"fmt"\n\t_ "github.com/lib/pq" // driver\n)\n\treturn "redis"',
        "fmt github.com/lib/pq",
    ),
    (
        "a.rs",
        "use crate::a;\npub(crate) use serde_json::Value;\nextern crate libc;",
        "serde_json::Value libc",
    ),
    ("a.rb", "require 'sidekiq/web'\nrequire_relative 'redis'", "sidekiq/web"),
    (
        "A.java",
        "import static org.junit.Assert.*;\nimport com.google.gson.Gson;",
        "org.junit.Assert com.google.gson.Gson",
    ),
    (
        "A.cs",
        "\ufeffusing Dapper;\r\nusing J = Newtonsoft.Json;\r\nusing var x = Open();",
        "Dapper Newtonsoft.Json",
    ),
    (
        "package.json",
        '{"name": "redis", "version": "1.0.0", "dependencies": {"ky": "^1", "a": "workspace:*"}}',
        "ky a",
    ),
    ("package.json", '"scripts": {"jest": "jest --ci", "next": "next dev"},\n"keywords": ["redis"]', ""),
    (
        "requirements-dev.txt",
        "# celery\n-r base.txt\nRedis[hiredis] >= 5 ; python_version > '3'\nflask\r\n",
        "Redis flask",
    ),
    ("requirements/base.txt", "celery==5.3  # queue", "celery"),
    (
        "pyproject.toml",
        '[project]\nkeywords = ["redis"]\ndependencies = [\n "ky>=1", # "a"\n "b[c]",\n]',
        "ky b",
    ),
    (
        "pyproject.toml",
        '[tool.poetry.dependencies]\npython = "^3.11"\nredis = {version = "5"}\n[tool.x]\na = "1"',
        "redis",
    ),
    ("pyproject.toml", '[project.optional-dependencies]\nqueue = ["celery"]', "celery"),
    ("pyproject.toml", '    "celery>=5",', "celery"),
    ("setup.py", 'setup(\n name="redis",\n install_requires=["flask"],\n)', "flask"),
    (
        "setup.py",
        'setup(name="redis", install_requires=["flask>=2", "click"], keywords=["a"])',
        "flask click",
    ),
    ("Pipfile", '[packages]\nredis = "*"', "redis"),
    (
        "go.mod",
        "module a.b/c\nrequire a.b/d v1.0.0\nrequire (\n\ta.b/e/v2 v2.0.0\n\ta.b/f v1.0.0 // indirect\n)",
        "a.b/d a.b/e/v2",
    ),
    (
        "Cargo.toml",
        '[package]\nname = "a"\nversion = "1"\n'
        '[dependencies]\nb = "1"\nc.workspace = true\n[dependencies.d]\nversion = "1"',
        "b c d",
    ),
    ("Gemfile", "gem 'rails', '~> 7'\n# gem 'a'\n  gem \"pg\"", "rails pg"),
    ("pom.xml", "<!-- <artifactId>a</artifactId> -->\n<artifactId>gson</artifactId>", "gson"),
    ("pom.xml", "<exclusions><exclusion>\n<artifactId>log4j</artifactId>\n</exclusion></exclusions>", ""),
    ("build.gradle.kts", 'implementation("com.google.code.gson:gson:2.10")', "com.google.code.gson:gson"),
    ("App.csproj", '<PackageReference Include="Dapper" Version="2.1" />', "Dapper"),
    (
        "pubspec.yaml",
        "name: a\nversion: 1.0.0\nenvironment:\n  sdk: '>=3.0.0'\n  flutter: ^3.1.0\n"
        "dependencies:\n  provider: ^6.0.0\n  # bloc: ^8.0.0\n  dio: any\nflutter:\n  weight: 700",
        "provider dio",
    ),
    ("requirements.pip", "celery==5.3", "celery"),
    ("notes.md", "import redis", ""),
]
COMMANDS = [
    ("dotnet add src/App.csproj package Dapper --version 2.1", "Dapper"),
    ("dotnet package add Dapper", "Dapper"),
    ("go get -u github.com/lib/pq@v1.10.0", "github.com/lib/pq"),
    ("go get github.com/lib/pq@none", ""),
    ("cargo add diesel --features postgres", "diesel"),
    ("bundle add sidekiq", "sidekiq"),
    ("yarn workspace web add moment", "moment"),
    ("mvn dependency:get -Dartifact=com.google.code.gson:gson:2.10", "com.google.code.gson:gson"),
    ("bash -eo pipefail -lc 'cd api && sh -c \"pip install redis\"' name", "redis"),
    ("docker compose exec app bash -c 'npm i ky'", "ky"),
    ("bash -c 'pip uninstall -y redis'", ""),
    ("bash script.sh -c 'pip install redis'", ""),
]


@pytest.mark.parametrize(("path", "text", "names"), FILES)
def test_a_files_packages(path, text, names):
    assert [each.name for each in packages_in(path, text)] == names.split()


def test_a_package_has_its_line_after_comments_of_several_lines():
    assert packages_in("a.js", "/* one\ntwo */\n\nimport 'ky'") == [("ky", 4)]


@pytest.mark.parametrize(("line", "names"), COMMANDS)
def test_a_commands_packages(line, names):
    assert [name for each in shell.commands(line) for name in shell.installed(each)] == names.split()
