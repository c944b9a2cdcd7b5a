from datetime import UTC, datetime, timedelta

from occupancy.fetching.folders import newest_upload
from tests.support import lot


def test_a_file_servers_thumbnails_and_bins_are_not_frames(tmp_path):
    litter = ["@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg", ".stversions/z.jpg", "day/.z.jpg"]
    lot.write_files(tmp_path, {"day/a.jpg": lot.frame()} | dict.fromkeys(litter, lot.black_frame()))
    taken = newest_upload(tmp_path, "", datetime.now(UTC), timedelta(minutes=1))
    assert taken.data == lot.frame()
