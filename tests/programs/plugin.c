// A library for inside.c. A negative count has no end.
void plugin_work(long count) {
  for (volatile long i = 0; i != count; ++i) continue;
}
