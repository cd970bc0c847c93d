"""Frames for review."""

import pandas as pd

import pybiomass as pb


def test_real_faults_are_ranked_first(real_data):
    folder = real_data / "biodiscover" / "frames"
    sound = sorted((folder / "larva").iterdir())
    faults = [min((folder / name).iterdir()) for name in ("bubbles", "forceps", "detached")]
    cameras = [path.name[0] for path in sound]
    frames = pd.DataFrame(
        {
            "path": [str(path) for path in sound + faults],
            "camera": cameras + [cameras[0]] * len(faults),
            "specimen": "larva",
        }
    )
    ranked = pb.rank_frames(frames)
    assert set(ranked.path[:3]) == {str(path) for path in faults}


def test_a_frame_with_nothing_to_compare_it_to_comes_last(devices):
    frames, _ = devices[0]
    lone = frames.head(1)
    of_one_taxon = frames[frames.taxon == "Diptera"].groupby("specimen").head(1).head(4)
    ranked = pb.rank_frames(pd.concat([lone, of_one_taxon]))
    assert ranked.odd_in_specimen.isna().all()
    assert ranked.oddness.notna().tolist() == [True] * 4 + [False]
    assert ranked.path[4] == lone.path[0]
