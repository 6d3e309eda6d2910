name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/navmetrics_ros
      - name: Install the dependencies
        env:
          DEBIAN_FRONTEND: noninteractive
          PIP_BREAK_SYSTEM_PACKAGES: "1"
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --rosdistro "$ROS_DISTRO" -y
          python3 -m pip install rosbags mcap zstandard lz4
      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
      - name: Test
        run: |
          source install/setup.bash
          navmetrics --version
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
          colcon test-result --verbose

  without-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: scripts/demo
      - run: scripts/test
      - run: scripts/test --discovery-server test/live
      - run: scripts/test test/live
        env:
          ROS_WHEELS: kilted
