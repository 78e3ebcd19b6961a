// SPDX-License-Identifier: (MIT OR Apache-2.0)
/*
 * A RapidIO master port and an I2C adapter, whose devices are outside the guest. Each access is a
 * message in the memory that QEMU's ivshmem device shares with
 * `cargo xtask kernel-test`.
 */

#include <linux/i2c.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/rio.h>
#include <linux/rio_drv.h>
#include <linux/workqueue.h>

/* Little-endian words, as in xtask/src/kernel_test/mailbox.rs. */
enum word { ASKED, IS_WRITE, IS_REMOTE, ID, HOPS, OFFSET, VALUE, ERRNO, ANSWERED,
	    RECEIVING, SENT, TAKEN, PORT_WRITE };

#define SHARED_BAR 2
#define PATIENCE_US (20 * USEC_PER_SEC)

static bool wide;
module_param(wide, bool, 0);
MODULE_PARM_DESC(wide, "Send 16-bit device IDs");

static struct rio_mport port;
static u32 __iomem *mailbox;
static DEFINE_SPINLOCK(mailbox_lock);

/* The RapidIO core calls us under its spinlocks, so this must not sleep. */
static int ask(bool is_write, int is_remote, u16 id, u8 hops, u32 offset, int len, u32 *value)
{
	u32 asked, answered;
	int status;

	if (len != sizeof(u32))
		return -EINVAL;

	spin_lock(&mailbox_lock);
	writel(is_write, mailbox + IS_WRITE);
	writel(is_remote, mailbox + IS_REMOTE);
	writel(id, mailbox + ID);
	writel(hops, mailbox + HOPS);
	writel(offset, mailbox + OFFSET);
	writel(is_write ? *value : 0, mailbox + VALUE);
	asked = readl(mailbox + ASKED) + 1;
	writel(asked, mailbox + ASKED);
	status = readl_poll_timeout_atomic(mailbox + ANSWERED, answered, answered == asked, 1,
					   PATIENCE_US);
	if (!WARN(status, "the host does not answer")) {
		status = -(int)readl(mailbox + ERRNO);
		*value = readl(mailbox + VALUE);
	}
	spin_unlock(&mailbox_lock);
	return status;
}

static int read_local(struct rio_mport *port, int index, u32 offset, int len, u32 *value)
{
	return ask(false, false, 0, 0, offset, len, value);
}

static int write_local(struct rio_mport *port, int index, u32 offset, int len, u32 value)
{
	return ask(true, false, 0, 0, offset, len, &value);
}

static int read_remote(struct rio_mport *port, int index, u16 id, u8 hops, u32 offset, int len,
		       u32 *value)
{
	return ask(false, true, id, hops, offset, len, value);
}

static int write_remote(struct rio_mport *port, int index, u16 id, u8 hops, u32 offset, int len,
			u32 value)
{
	return ask(true, true, id, hops, offset, len, &value);
}

/*
 * A port-write goes to the core from a work item, as a Tsi721's does. The shared memory has no
 * interrupt, so the item looks for one.
 */
static void take_port_write(struct work_struct *work)
{
	u32 sent = readl(mailbox + SENT);
	union rio_pw_msg message;
	int word;

	if (sent != readl(mailbox + TAKEN)) {
		/* A Tsi721 leaves stale memory after the four words of the payload. */
		memset(&message, 0xa5, sizeof(message));
		for (word = 0; word < 4; word++)
			message.raw[word] = readl(mailbox + PORT_WRITE + word);
		writel(sent, mailbox + TAKEN);
		rio_inb_pwrite_handler(&port, &message);
	}
	if (readl(mailbox + RECEIVING))
		schedule_delayed_work(to_delayed_work(work), msecs_to_jiffies(10));
}

static DECLARE_DELAYED_WORK(reception, take_port_write);

static int enable_port_writes(struct rio_mport *port, int is_on)
{
	writel(is_on, mailbox + RECEIVING);
	if (is_on)
		schedule_delayed_work(&reception, 0);
	return 0;
}

static struct rio_ops operations = {
	.lcread = read_local,
	.lcwrite = write_local,
	.cread = read_remote,
	.cwrite = write_remote,
	.pwenable = enable_port_writes,
};

#if IS_ENABLED(CONFIG_I2C)
#define OVER_I2C 2

/*
 * A write of up to 8 bytes, and perhaps a read of up to 4 after a repeated start. ID holds the
 * address, HOPS both lengths, and OFFSET and VALUE the bytes.
 */
static int transfer(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	u8 read_bytes = count == 2 ? messages[1].len : 0;
	__le32 bytes[2] = {};
	u32 value;
	int status;

	if (messages[0].flags & I2C_M_RD)
		return -EOPNOTSUPP;
	memcpy(bytes, messages[0].buf, messages[0].len);
	value = le32_to_cpu(bytes[1]);
	status = ask(true, OVER_I2C, messages[0].addr, messages[0].len | read_bytes << 4,
		     le32_to_cpu(bytes[0]), sizeof(u32), &value);
	bytes[0] = cpu_to_le32(value);
	if (!status && read_bytes)
		memcpy(messages[1].buf, bytes, read_bytes);
	return status ?: count;
}

static u32 functionality(struct i2c_adapter *adapter)
{
	return I2C_FUNC_I2C;
}

static const struct i2c_algorithm algorithm = {
	.master_xfer = transfer,
	.functionality = functionality,
};

/* The I2C core refuses every transfer that does not fit these. */
static const struct i2c_adapter_quirks limits = {
	.flags = I2C_AQ_COMB_WRITE_THEN_READ,
	.max_write_len = 8,
	.max_read_len = 4,
	.max_comb_1st_msg_len = 8,
	.max_comb_2nd_msg_len = 4,
};

static struct i2c_adapter adapter = {
	.owner = THIS_MODULE,
	.name = KBUILD_MODNAME,
	.algo = &algorithm,
	.quirks = &limits,
	.nr = 1,
};

static int add_i2c_bus(void)
{
	return i2c_add_numbered_adapter(&adapter);
}
#else
static int add_i2c_bus(void)
{
	return 0;
}
#endif

static int probe(struct pci_dev *device, const struct pci_device_id *id)
{
	int status = pcim_enable_device(device);

	if (status)
		return status;
	mailbox = pcim_iomap(device, SHARED_BAR, 0);
	if (!mailbox)
		return -ENOMEM;
	status = add_i2c_bus() ?: rio_mport_initialize(&port);
	if (status)
		return status;

	strscpy(port.name, KBUILD_MODNAME, sizeof(port.name));
	port.dev.parent = &device->dev;
	port.ops = &operations;
	port.sys_size = wide;
	port.phys_efptr = 0x100;
	port.phys_rmap = 1;
	INIT_LIST_HEAD(&port.dbells);
	rio_init_dbell_res(&port.riores[RIO_DOORBELL_RESOURCE], 0, 0xffff);
	return rio_register_mport(&port);
}

static const struct pci_device_id ivshmem[] = { { PCI_DEVICE(0x1af4, 0x1110) }, {} };

static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.id_table = ivshmem,
	.probe = probe,
};

/* It cannot be unloaded: a guest lives for one test. */
static int __init start(void)
{
	return pci_register_driver(&driver);
}
module_init(start);

MODULE_LICENSE("Dual MIT/GPL");
