#!/bin/busybox sh
# The x86 guest's /init: runs each line that arrives on the console, and reports its status.

/bin/busybox --install -s /bin
export PATH=/bin TERM=dumb
mkdir -p /dev /etc /proc /sys /tmp
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
echo 'nobody:x:65534:65534::/:/bin/sh' > /etc/passwd

echo "@status 0"
while read -r line && [ "$line" != end ]; do
	eval "$line" < /dev/null
	echo "@status $?"
done
echo "@end"
reboot -f
