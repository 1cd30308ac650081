import shutil

from dashboards.builder.files import FOLDER, files

built = files()
shutil.rmtree(FOLDER, ignore_errors=True)
for name, text in built.items():
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_text(text, encoding="utf-8")
