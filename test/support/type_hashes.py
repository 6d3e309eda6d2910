"""The type hashes of a running Nav2 1.3.13. An action's covers its goal, result and feedback."""

HASHES = {
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
    "nav2_msgs/action/NavigateToPose": (
        "a56dba8a3234a1215e610180dc703ae25bbf406dded8b54887891c9732857eab"
    ),
    "nav2_msgs/action/NavigateToPose_FeedbackMessage": (
        "9d1f6fa2eb975ce733b419ac2e97b134d8ff92b6478b6559feed9a50bdfd82b3"
    ),
    "nav2_msgs/action/NavigateThroughPoses": (
        "4e680a34fd27772095da6ffdb32ae348adbc3d948248d38cf8d5ca3fc7a3a6c4"
    ),
    "nav2_msgs/action/NavigateThroughPoses_FeedbackMessage": (
        "073962415ad2a226b3de7245b142aeb414268a4d35ef1321ff2a484e2130e2b1"
    ),
    "nav2_msgs/action/ComputePathToPose": (
        "b11d50c914791956069419b8f4ad441e3c66fcfbd9461f8e87110b77dc6febe9"
    ),
    "nav2_msgs/msg/CollisionMonitorState": (
        "848f43f40716d6b3ac12a698cc3974a7eb2bf00158c5fca7bb93a128850d5a1e"
    ),
}
