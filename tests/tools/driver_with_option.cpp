// Stands for a driver that has one option among its constants.
extern "C" const char* name_of_option() { return "known-option"; }
