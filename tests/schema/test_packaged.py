from otel_journal.schema import packaged


def test_the_json_copy_is_used_only_while_it_matches_its_source(tmp_path, monkeypatch):
    monkeypatch.setattr(packaged, "_FOLDER", str(tmp_path))
    (tmp_path / "table.toml").write_text('from = "toml"')
    assert packaged.read_table("table.toml") == {"from": "toml"}
    (tmp_path / "parsed").mkdir()
    (tmp_path / "parsed/table.toml.json").write_text(packaged.copy_of("table.toml").replace('"toml"', '"json"'))
    assert packaged.read_table("table.toml") == {"from": "json"}
    (tmp_path / "table.toml").write_text('from = "edited"')
    assert packaged.read_table("table.toml") == {"from": "edited"}
