// The listeners that rows.def names.
#pragma once
#include "interpose/adapters/pytorch.h"
