"""When a missing action server is taken to have gone."""

from navmetrics_ros.ros.server_watch import REDISCOVERY_S, Look, ServerWatch

NAV2, RESTARTED, NONE = {b"a"}, {b"b"}, set()
LONG = round(REDISCOVERY_S) + 1


class Looks:
    def __init__(self):
        self.watch, self.now_s, self.poses, self.statuses = ServerWatch(), 100.0, 0, 1
        self.see(NAV2, 3)

    def see(self, servers, times=1, *, every_s=1.0, odometry=True, episode=1):
        """Whether any of these looks found it gone."""
        verdicts = []
        for _ in range(times):
            self.now_s, self.poses = self.now_s + every_s, self.poses + odometry
            look = Look(self.now_s, episode, servers, self.statuses, self.poses)
            verdicts.append(self.watch.is_gone(look))
        return any(verdicts)


def test_it_has_gone_once_it_stays_away_while_the_robot_is_heard():
    looks = Looks()
    assert not looks.see(NONE, LONG - 1)
    assert looks.see(NONE)
    assert not looks.watch.out_of_contact


def test_a_restart_does_not_hide_that_but_a_new_episode_has_its_own_server():
    assert Looks().see(RESTARTED, LONG)
    looks = Looks()
    assert not looks.see(RESTARTED, 5)
    assert not looks.see(RESTARTED, 60, episode=2)


def test_a_new_publisher_that_sends_status_is_the_server():
    looks = Looks()
    assert not looks.see(NONE, 5)
    looks.statuses += 1
    assert not looks.see(RESTARTED, 60)


def test_time_for_which_we_stalled_does_not_count():
    looks = Looks()
    assert not looks.see(NONE, 2, every_s=600)
    assert not looks.see(NONE, 8)
    assert looks.watch.out_of_contact
    assert not looks.see(NAV2, 60)
    assert not looks.watch.out_of_contact


def test_nor_does_time_in_which_nothing_was_heard():
    looks = Looks()
    assert not looks.see(NONE, 600, odometry=False)
    assert looks.see(NONE, LONG)
    assert looks.watch.out_of_contact


def test_nothing_is_lost_between_episodes():
    assert not Looks().see(NONE, 60, episode=None)
