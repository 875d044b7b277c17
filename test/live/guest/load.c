// The program in every pod. Its arguments are steps, such as `hold 40 work 30`. After the last one it sleeps.
// It is C because emulation makes a runtime's own start and idling cost more than the load that is asked for.
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MI (1 << 20)
#define FILE_PATH "/data/file"
#define PORT 8080

static char block[MI / 4];

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static void *take(double mebibytes) {
  return mmap(NULL, mebibytes * MI, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

static void hold(double mebibytes) { take(mebibytes); }

static void spike(double mebibytes) { munmap(take(mebibytes), mebibytes * MI); }

static void leak(double mebibytes) {
  for (int taken = 0; taken < mebibytes; taken += 2, sleep(1)) take(2);
}

static void burn(double core_seconds) {
  double end = seconds_on(CLOCK_PROCESS_CPUTIME_ID) + core_seconds;
  while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) < end)
    for (volatile int i = 0; i < 50000; i++) continue;
}

// Goes by what the process has used in all, so that the mean is exact however late it is woken.
static void work(double millicores) {
  double since = seconds_on(CLOCK_MONOTONIC), used = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  for (;; sleep(1))
    burn(used + (seconds_on(CLOCK_MONOTONIC) - since) * millicores / 1000 - seconds_on(CLOCK_PROCESS_CPUTIME_ID));
}

static void write_file(double mebibytes) {
  // Dirty pages cannot be taken back, so each block goes to the disk at once.
  int file = open(FILE_PATH, O_CREAT | O_WRONLY | O_TRUNC | O_DSYNC, 0644);
  for (int i = 0; i < mebibytes * MI / sizeof block; i++)
    if (write(file, block, sizeof block) < 0) exit(2);
  close(file);
}

static void read_file(double times) {
  for (int i = 0; i < times; i++) {
    int file = open(FILE_PATH, O_RDONLY);
    while (read(file, block, sizeof block) > 0) continue;
    close(file);
  }
}

static void serve(double connections) {
  int server = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
  if (bind(server, (struct sockaddr *)&address, sizeof address) || listen(server, connections)) exit(2);
  for (;;) close(accept(server, NULL, NULL));
}

static void rest(double seconds) { sleep(seconds); }

static void end(double code) { exit(code); }

static void on_sigterm(int signal) { _exit(0); }

static const struct {
  const char *name;
  void (*run)(double);
} STEPS[] = {
    {"hold", hold},        {"spike", spike},    {"leak", leak},   {"burn", burn},  {"work", work},
    {"write", write_file}, {"read", read_file}, {"serve", serve}, {"sleep", rest}, {"exit", end},
};

int main(int count, char **words) {
  signal(SIGTERM, on_sigterm);
  for (int word = 1; word < count; word += 2) {
    size_t step = 0, known = sizeof STEPS / sizeof *STEPS;
    while (step < known && strcmp(STEPS[step].name, words[word])) step++;
    if (step == known || word + 1 == count) {
      fprintf(stderr, "%s is not a step with an amount\n", words[word]);
      return 2;
    }
    STEPS[step].run(atof(words[word + 1]));
  }
  for (;;) pause();
}
