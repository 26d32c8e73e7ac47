#include <gpuscope/diagnosis.hpp>
