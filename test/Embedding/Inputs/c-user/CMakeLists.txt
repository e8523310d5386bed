cmake_minimum_required(VERSION 3.22)
project(CUser LANGUAGES C)

find_package(Tile ${WANTED} REQUIRED)
add_executable(c-user ../../c-api-compiles-and-runs.c)
target_link_libraries(c-user PRIVATE Tile::CAPI)
