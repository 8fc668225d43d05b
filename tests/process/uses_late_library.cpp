void count_a_launch();

int main() { count_a_launch(); }
