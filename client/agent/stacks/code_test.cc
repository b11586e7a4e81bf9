#include "client/agent/stacks/code.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

TEST(Modules, ReadsAgainAFileThatWasCaughtEmpty) {
  Mappings::Mapping mapping;
  mapping.path = testing::TempDir() + "/library.so";
  std::ofstream file(mapping.path);
  struct stat status {};
  ASSERT_EQ(stat(mapping.path.c_str(), &status), 0);
  mapping.inode = status.st_ino;

  Modules modules;
  const Module& empty = modules.Behind(mapping, getpid());
  EXPECT_FALSE(empty);
  EXPECT_EQ(&modules.Behind(mapping, getpid()), &empty);

  file << std::ifstream("/proc/self/exe").rdbuf() << std::flush;
  const Module& whole = modules.Behind(mapping, getpid());
  EXPECT_TRUE(whole);
  EXPECT_EQ(&modules.Behind(mapping, getpid()), &whole);
}

}  // namespace
}  // namespace ranktap::agent
