cmake_minimum_required(VERSION 3.22)
project(mine CXX)
find_package(riskcurve REQUIRED)
riskcurve_add_plugin(mine mine.cpp)
