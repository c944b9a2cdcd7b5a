"""What Django's storage API lacks."""

from django.core.files.storage import default_storage


def delete_folder(folder: str) -> None:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in folders:
        delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)


def read_file(key: str) -> bytes:
    with default_storage.open(key) as file:
        data: bytes = file.read()
    return data
