import os
import subprocess
import sys

import psycopg
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import app.main  # noqa: F401  (imports every store, and so declares every table)
import migrations
from app.db import create_engine, metadata
from app.local.stack import NETLASSO


def differences_from_the_models(database_url):
    with create_engine(database_url, poolclass=sa.NullPool).connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        return compare_metadata(context, metadata)


def test_migrations_build_the_models_and_can_run_again(services):
    database_url = services.new_database()
    migrations.upgrade(database_url)
    migrations.upgrade(database_url)
    assert differences_from_the_models(database_url) == []


def test_migrations_that_start_together_take_turns(services):
    database_url = services.new_database()
    program = "import sys, migrations; print(flush=True); sys.stdin.read(); migrations.upgrade(sys.argv[1])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", program, database_url]
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        for process in (first, second):
            process.stdout.readline()
        for process in (first, second):
            process.stdin.close()
    assert (first.returncode, second.returncode) == (0, 0)
    assert differences_from_the_models(database_url) == []


def test_a_database_of_a_newer_version_is_refused_in_one_line(services):
    url = services.new_database()
    migrations.upgrade(url)
    with psycopg.connect(url) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    env = os.environ | {"NETLASSO_DATABASE_URL": url}
    refused = subprocess.run([*NETLASSO, "migrate"], env=env, capture_output=True, text=True)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "newer netlasso" in refused.stderr
