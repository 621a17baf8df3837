// Saving and loading the SDK's types with cereal, under the keys of rocprofv3's JSON.

#pragma once

#include <rocprofiler-sdk/cxx/serialization/load.hpp>
#include <rocprofiler-sdk/cxx/serialization/save.hpp>
