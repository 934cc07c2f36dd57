"""What `backup` refuses. test_their_servers.py takes and restores one."""

import pytest

from tests.stack.launcher import refusal


def test_a_folder_without_a_database_is_not_backed_up(folder):
    assert "There is no database" in refusal("backup", folder / "x.dump", "--data-dir", folder)


@pytest.mark.parametrize("url", ["postgresql://netlasso:secret@{}/netlasso", "mysql://netlasso:secret@{}"])
def test_a_failed_backup_leaves_no_file_and_shows_no_password(tmp_path, dead_address, url):
    sentence = refusal("backup", tmp_path / "x.dump", NETLASSO_DATABASE_URL=url.format(dead_address))
    assert "secret" not in sentence
    assert list(tmp_path.iterdir()) == []
