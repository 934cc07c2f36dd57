"""What a chaos run asks of its own database."""

from collections import Counter
from datetime import datetime
from typing import Any

import psycopg

# The only tasks of a run are the subtasks of one job with which other workers help.
_WORK = """(
    SELECT state, worker, CASE WHEN (resolved ->> 'shards')::int > 1 AND progress ->> 'phase' = 'solving'
        THEN 'sharded' ELSE progress ->> 'phase' END AS phase, lost_attempts, lease_expires_at
    FROM jobs UNION ALL
    SELECT state, worker, 'helping', lost_attempts, lease_expires_at FROM tasks
) AS work"""

# Written in the transaction of the change itself, so the journal holds what was committed and nothing else.
_JOURNAL = """
CREATE TABLE chaos_journal (id uuid, ended boolean, lost boolean, phase text);
CREATE FUNCTION chaos_note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO chaos_journal VALUES (
        NEW.id, NEW.finished_at IS NOT NULL, NEW.lost_attempts > OLD.lost_attempts,
        CASE TG_TABLE_NAME WHEN 'jobs' THEN OLD.progress ->> 'phase' ELSE 'helping' END
    );
    RETURN NULL;
END $$
"""
_TRIGGER = """
CREATE TRIGGER chaos_note AFTER UPDATE ON {} FOR EACH ROW
WHEN (NEW.finished_at IS DISTINCT FROM OLD.finished_at OR NEW.lost_attempts > OLD.lost_attempts)
EXECUTE FUNCTION chaos_note()
"""


class Database:
    def __init__(self, url: str) -> None:
        self._url = url

    def start_journal(self) -> None:
        """From now on, note each ending and each lost attempt."""
        for statement in (_JOURNAL, _TRIGGER.format("jobs"), _TRIGGER.format("tasks")):
            self._rows(statement)

    def now(self) -> datetime:
        moment: datetime = self._rows("SELECT clock_timestamp()")[0][0]
        return moment

    def workers_in(self, phase: str) -> list[str]:
        query = f"SELECT worker FROM {_WORK} WHERE lease_expires_at > now() AND phase = %s"
        return [worker for (worker,) in self._rows(query, phase)]

    def count_leases(self, worker: str, expiring_after: datetime = datetime.min) -> int:
        query = f"SELECT FROM {_WORK} WHERE worker = %s AND lease_expires_at > %s"
        return len(self._rows(query, worker, expiring_after))

    def count_endangered(self, expiring_before: datetime) -> int:
        """The work that is on its last attempt, or will be once its lease has run out."""
        query = f"""
            SELECT FROM {_WORK} WHERE state IN ('queued', 'running')
            AND lost_attempts + coalesce(lease_expires_at < %s, false)::int >= 2
        """
        return len(self._rows(query, expiring_before))

    def attempts(self, job_id: str) -> int:
        return int(self._rows("SELECT attempt FROM jobs WHERE id = %s", job_id)[0][0])

    def endings_of_jobs(self) -> list[int]:
        """How often each job has ended."""
        query = """
            SELECT count(*) FILTER (WHERE ended) FROM jobs LEFT JOIN chaos_journal USING (id) GROUP BY id
        """
        return [count for (count,) in self._rows(query)]

    def lost_attempts_by_phase(self) -> Counter[str]:
        return Counter(phase for (phase,) in self._rows("SELECT phase FROM chaos_journal WHERE lost"))

    def count_unfinished(self) -> int:
        return len(self._rows(f"SELECT FROM {_WORK} WHERE state IN ('queued', 'running')"))

    def tables_with_orphans(self) -> list[str]:
        """Those that hold a result which no job owns."""
        tables = self._rows("""
            SELECT table_name FROM information_schema.columns JOIN information_schema.tables
            USING (table_schema, table_name)
            WHERE column_name = 'result_id' AND table_type = 'BASE TABLE' AND table_schema = current_schema
        """)
        orphans = "SELECT result_id FROM {} EXCEPT SELECT result_id FROM jobs"
        return [table for (table,) in tables if self._rows(orphans.format(table))]

    def _rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        # A connection for each query, since Postgres is restarted between them.
        with psycopg.connect(self._url) as connection:
            cursor = connection.execute(query, parameters or None)
            return [] if cursor.description is None else cursor.fetchall()
