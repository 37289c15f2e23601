"""A worker dies in the middle of a fit."""

import multiprocessing
import time

from sklearn.base import clone
from support import plain_tree

from costhull._progress import listening


def test_the_tree_is_the_same(
    cluster, client, small_nodes, make_table, spread, costs, folds_of, assert_same_tree
):
    X, y = make_table(4000)
    model = plain_tree(costs, cv=2, random_state=0)
    killed = []

    def kill_a_worker(description, done, total):
        if description == "Growing subtrees" and done == 1 and not killed:
            held = client.has_what()
            address = max(held, key=lambda x: sum("block" in str(key) for key in held[x]))
            assert any("block" in str(key) for key in held[address])
            (nanny,) = [x for x in cluster.workers.values() if x.worker_address == address]
            (process,) = [x for x in multiprocessing.active_children() if x.pid == nanny.pid]
            process.kill()
            # Wait for the scheduler to notice, or the fit might end first.
            while address in client.nthreads():
                time.sleep(0.01)
            killed.append(address)

    with listening(kill_a_worker):
        model.fit(*spread(4, X, y))
    assert killed
    assert killed[0] not in client.nthreads()
    assert_same_tree(model, clone(model).set_params(cv=folds_of(X, y, cv=2)).fit(X, y))
    client.wait_for_workers(2)
