cmake_minimum_required(VERSION 3.20)
project(tf2_msgs C CXX)
include(../python_only.cmake)

generate_for_python(msg/TFMessage.msg DEPENDENCIES geometry_msgs)
