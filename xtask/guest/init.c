// SPDX-License-Identifier: (MIT OR Apache-2.0)
/*
 * The PowerPC guest's /init, for want of a BusyBox: as init.sh, but a line is only words
 * with spaces between, and `insmod FILE` is the one built-in command.
 */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define MOST_WORDS 32

static void mount_at(const char *path, const char *type)
{
	mkdir(path, 0755);
	if (mount(type, path, type, 0, NULL))
		perror(path);
}

static int run(char *line)
{
	char *words[MOST_WORDS + 1] = { strtok(line, " \n") };
	int status = -1;

	for (int count = 1; count < MOST_WORDS; count++)
		words[count] = strtok(NULL, " \n");
	if (!strcmp(words[0], "insmod"))
		return syscall(SYS_finit_module, open(words[1], O_RDONLY), "", 0) != 0;
	if (!fork()) {
		execvp(words[0], words);
		perror(words[0]);
		_exit(127);
	}
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(void)
{
	char line[1024];

	mount_at("/dev", "devtmpfs");
	mount_at("/proc", "proc");
	mount_at("/sys", "sysfs");

	dprintf(STDOUT_FILENO, "@status 0\n");
	while (fgets(line, sizeof(line), stdin) && strcmp(line, "end\n"))
		dprintf(STDOUT_FILENO, "@status %d\n", run(line));
	dprintf(STDOUT_FILENO, "@end\n");
	tcdrain(STDOUT_FILENO);
	return reboot(RB_AUTOBOOT);
}
