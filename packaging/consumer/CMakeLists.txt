cmake_minimum_required(VERSION 3.13)
project(consumer C CXX)

find_package(tenure ${WANTED} REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror)
set(source_C host.c)
set(source_CXX host.cpp)

foreach(language C CXX)
  add_executable(${language}_shared ${source_${language}})
  target_link_libraries(${language}_shared tenure::tenure)
  add_executable(${language}_static ${source_${language}})
  target_link_libraries(${language}_static tenure::static)
endforeach()
