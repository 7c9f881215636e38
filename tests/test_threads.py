from cbir.ranking.threads import one_thread, thread_pools


def counts():
    return [pool["num_threads"] for pool in thread_pools().info()]


def test_the_limit_holds_until_the_last_user_leaves_and_is_then_lifted():
    with thread_pools().limit(limits=2):
        before = counts()
        with one_thread:
            with one_thread:
                pass
            assert set(counts()) == {1}
        assert counts() == before
