# Builds an interface package against the ROS wheels, with only what rclpy on Fast DDS loads.

find_package(ament_cmake REQUIRED)
find_package(rosidl_core_generators REQUIRED)

macro(generate_for_python)
  cmake_parse_arguments(_given "" "" "DEPENDENCIES" ${ARGN})
  foreach(_package ${_given_DEPENDENCIES})
    find_package(${_package} REQUIRED)
  endforeach()

  # The wheels' targets name the Python headers of the machine that built them.
  get_directory_property(_imported IMPORTED_TARGETS)
  list(FILTER _imported INCLUDE REGEX "__rosidl_generator_py$")
  set_target_properties(${_imported} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")

  # The C++ bindings are most of the work, and nothing here uses them.
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")

  rosidl_generate_interfaces(${PROJECT_NAME} ${ARGN})
  ament_package()
endmacro()
