"""One case: netlasso first, then each peer for as long as the targets require."""

from benchmarks.arena import Arena
from benchmarks.contenders import ACCURACIES, NETLASSO, ONE_THREAD, Contender
from benchmarks.instance import Instance
from benchmarks.kinds import Kind
from benchmarks.results import Record
from benchmarks.scoring import Outcome, relative_error, rival_timings, time_to

OUR_CAP_SECONDS = 300.0
LEAST_CAP_SECONDS = 2.0
CAP_MARGIN = 1.3
REFERENCE_TOLERANCE = 1e-8


def time_netlasso(arena: Arena, record: Record) -> None:
    """Replace netlasso's times. A tighter solve that the record has stays, as the reference."""
    _time_ours(arena, record, NETLASSO)
    if ONE_THREAD.name in record.attempts:
        _time_ours(arena, record, ONE_THREAD)


def _time_ours(arena: Arena, record: Record, ours: Contender) -> None:
    earlier = record.attempts.get(ours.name, [])
    attempts = record.attempts[ours.name] = [run for run in earlier if run.setting not in ours.ladder]
    for setting in ours.ladder:
        attempts += arena.repeat(ours, arena.attempt(ours, setting, OUR_CAP_SECONDS), OUR_CAP_SECONDS)


def time_peers(arena: Arena, record: Record, kind: Kind, instance: Instance) -> None:
    _tighten_reference(arena, record)
    for peer in kind.peers:
        if peer.applies(instance):
            _climb_ladder(arena, record, kind, peer)
    if not any(_arrived(record, peer) for peer in kind.peers if peer.name in record.attempts):
        for peer in kind.reserves:
            _climb_ladder(arena, record, kind, peer)
    raced = (peer for peer in (*kind.peers, *kind.reserves) if record.attempts.get(peer.name))
    if arena.threads > 1 and any(peer.has_one_thread for peer in raced):
        _time_ours(arena, record, ONE_THREAD)


def _tighten_reference(arena: Arena, record: Record) -> None:
    last = record.attempts[NETLASSO.name][-1]
    if last.gap is not None and last.gap > REFERENCE_TOLERANCE:
        setting = {"tolerance": REFERENCE_TOLERANCE, "time_limit": 1 + 3 * last.seconds}
        record.attempts[NETLASSO.name].append(arena.attempt(NETLASSO, setting, OUR_CAP_SECONDS))


def _arrived(record: Record, peer: Contender) -> bool:
    return time_to(record, peer.name, min(ACCURACIES)).outcome is Outcome.reached


def _cap(record: Record, kind: Kind, peer: Contender) -> float | None:
    """The time after which this peer can change no verdict, or None if it is in no target."""
    needed = []
    for target in kind.targets_at(record.n_nodes):
        if peer in target.rivals:
            ours = min(time_to(record, NETLASSO.name, target.accuracy).seconds, OUR_CAP_SECONDS)
            rivals = rival_timings(record, target).values()
            to_beat = [timing.seconds for timing in rivals if timing.outcome is Outcome.reached]
            needed.append(max(LEAST_CAP_SECONDS, min([CAP_MARGIN * target.factor * ours, *to_beat])))
    return max(needed, default=None)


def _climb_ladder(arena: Arena, record: Record, kind: Kind, peer: Contender) -> None:
    if (cap := _cap(record, kind, peer)) is None:
        return
    attempts = record.attempts[peer.name] = []
    pending = list(ACCURACIES)
    for setting in peer.ladder if peer.installed else ():
        attempt = arena.attempt(peer, setting, cap)
        attempts.append(attempt)
        still_pending = [accuracy for accuracy in pending if relative_error(record, attempt) > accuracy]
        if still_pending != pending:
            attempts += arena.repeat(peer, attempt, cap)[1:]
        pending = still_pending
        if not pending or attempt.objective is None:
            return
