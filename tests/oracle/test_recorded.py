from oracle import recording


def test_random_calls_get_the_replies_that_hbase_gave(ours):
    pairs = recording.load()
    assert len(pairs) > 3000
    assert recording.disagreements(ours, pairs) == []
