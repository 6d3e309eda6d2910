import subprocess
import sys

import pytest

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.messages.raw import Channel
from navmetrics_ros.sources.bags.definitions import definitions
from navmetrics_ros.sources.bags.types import Deserializer
from support import messages as m
from support.data import ROOT
from support.type_hashes import HASHES

IDL = "=" * 80 + "\nIDL: a/msg/B\nmodule a { module msg { struct B { uint32 hits; }; }; };\n"


def read(message, **channel):
    return Deserializer()(Channel("/topic", message[0], **channel), message[1])


@pytest.mark.parametrize("definition", ["", "?!", "Missing[] status_list", "bool a\n---\nbool b"])
def test_a_built_in_definition_replaces_an_unusable_one(definition):
    assert read(m.status([(1, 4, 2.5)]), definition=definition).status_list[0].status == 4


@pytest.mark.parametrize("definition", ["uint32 hits", IDL])
def test_an_unknown_type_is_read_by_its_recorded_definition(definition):
    assert read(("a/msg/B", m.counter(7)[1]), definition=definition).hits == 7


def test_the_recorded_definition_comes_first():
    assert read(m.counter(7), definition="uint32 renamed").renamed == 7


@pytest.mark.parametrize("distribution", ["humble", "kilted", "lyrical"])
def test_feedback_of_each_distribution(distribution):
    message = read(m.feedback(1, 3, through=[(1, 2), (3, 4)], distribution=distribution))
    assert message.feedback.number_of_poses_remaining == 2


@pytest.mark.parametrize("encoding", ["cdr", "ros1"])
def test_common_types_need_no_definition(encoding):
    assert read(m.odometry(1, 2, 3, encoding=encoding), encoding=encoding).pose.pose.position.y == 3
    assert read(m.kobuki(2, True, encoding=encoding), encoding=encoding).bumper == 2
    contacts = read(m.contacts([("a", "b")], encoding=encoding), encoding=encoding)
    assert contacts.states[0].collision2_name == "b"


@pytest.mark.parametrize("type_name", sorted(definitions("lyrical")))
def test_each_built_in_definition_is_whole(type_name):
    assert read(m.build(type_name, {}, distribution="lyrical")).__msgtype__ == type_name


@pytest.mark.parametrize(
    "name",
    [
        "nav2_msgs/msg/CollisionMonitorState",
        "nav2_msgs/action/NavigateToPose_FeedbackMessage",
        "nav2_msgs/action/NavigateThroughPoses_FeedbackMessage",
    ],
)
def test_definitions_have_the_hashes_that_ros_gives_them(name):
    assert m.typestore().hash_rihs01(name) == f"RIHS01_{HASHES[name]}"


def test_failures_name_the_cause():
    with pytest.raises(NavmetricsError, match="a/msg/B on /topic: the recording holds no usable"):
        read(("a/msg/B", m.counter(7)[1]))
    with pytest.raises(NavmetricsError, match="damaged"):
        read(("std_msgs/msg/UInt32", m.counter(7)[1][:6]))


def test_neither_rosbags_nor_ros_is_imported_until_needed():
    code = (
        "import sys, navmetrics_ros.messages.decoder, navmetrics_ros.sources.bags.types as types;"
        "types.Deserializer(); print({'rosbags', 'rclpy'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert result.stdout.strip() == "set()"
