// SPDX-License-Identifier: GPL-2.0
/* The PCI functions, their buses and bridges, and their VPD. */
#include "simhca.h"

#define VPD_CAPABILITY 0x40
/* Where the text of the first VPD field starts. The kernel reads only tags to learn the size. */
#define VPD_TEXT 16
#define VPD_TEXT_SIZE 32
/* The keyword V3 follows it. */
#define VPD_V3 (VPD_TEXT + VPD_TEXT_SIZE + 3)
#define VPD_V3_SIZE 8

struct root {
	struct list_head node;
	struct pci_sysdata sysdata;
	struct resource numbers;
	struct pci_bus *bus;
};

LIST_HEAD(functions);
static LIST_HEAD(roots);
unsigned int vpd_reads;

static struct function *find(int domain, int bus, int devfn)
{
	struct function *f;

	list_for_each_entry(f, &functions, node)
		if (f->domain == domain && f->bus == bus && f->devfn == devfn)
			return f;
	return NULL;
}

static int config_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	struct function *f = find(pci_domain_nr(bus), bus->number, devfn);

	*value = f ? 0 : ~0;
	if (f && where + size <= sizeof(f->config))
		memcpy(value, f->config + where, size);
	return f ? PCIBIOS_SUCCESSFUL : PCIBIOS_DEVICE_NOT_FOUND;
}

/* Only the VPD's address register takes a write, and the data are there at once (drivers/pci/vpd.c). */
static int config_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	struct function *f = find(pci_domain_nr(bus), bus->number, devfn);
	u16 done = value | PCI_VPD_ADDR_F;

	if (!f || where != VPD_CAPABILITY + PCI_VPD_ADDR || value + 4 > sizeof(f->vpd))
		return PCIBIOS_SUCCESSFUL;
	vpd_reads += value == VPD_TEXT;
	memcpy(f->config + VPD_CAPABILITY + PCI_VPD_DATA, f->vpd + value, 4);
	memcpy(f->config + where, &done, 2);
	return PCIBIOS_SUCCESSFUL;
}

void function_set_vpd(struct function *f, const char *field)
{
	const u8 tags[VPD_TEXT] = { PCI_VPD_LRDT_ID_STRING, 7, 0, 's', 'i', 'm', 'h', 'c', 'a', ' ',
				    PCI_VPD_LRDT_RO_DATA, 6 + VPD_TEXT_SIZE + VPD_V3_SIZE, 0, 'V', 'A', VPD_TEXT_SIZE };

	memcpy(f->vpd, tags, VPD_TEXT);
	memset(f->vpd + VPD_TEXT, ' ', VPD_TEXT_SIZE);
	memcpy(f->vpd + VPD_TEXT, field, min_t(size_t, strlen(field), VPD_TEXT_SIZE));
}

/* From the word "v3=" of the line. It is there before the function is, since udev reads it at once. */
static void set_v3(struct function *f, const char *line)
{
	static const u8 keyword[] = { 'V', '3', VPD_V3_SIZE };
	const char *word = strstr(line, " v3=");

	memcpy(f->vpd + VPD_V3 - sizeof(keyword), keyword, sizeof(keyword));
	if (word)
		memcpy(f->vpd + VPD_V3, word + 4, min_t(size_t, strcspn(word + 4, " \n"), VPD_V3_SIZE));
	f->vpd[VPD_V3 + VPD_V3_SIZE] = 0x78; /* the end tag */
}

static struct pci_ops config_ops = { .read = config_read, .write = config_write };

/* A bus that no bridge leads to is a root bus. */
static struct pci_bus *bus_at(int domain, int number)
{
	struct pci_bus *bus = pci_find_bus(domain, number);
	LIST_HEAD(resources);
	struct root *root;

	if (bus)
		return bus->ops == &config_ops ? bus : NULL;
	root = kzalloc(sizeof(*root), GFP_KERNEL);
	if (!root)
		return NULL;
	root->sysdata.domain = domain;
	root->sysdata.node = NUMA_NO_NODE;
	root->numbers = (struct resource){ .start = number, .end = number, .flags = IORESOURCE_BUS };
	pci_add_resource(&resources, &root->numbers);
	root->bus = pci_create_root_bus(NULL, number, &config_ops, &root->sysdata, &resources);
	list_add(&root->node, &roots);
	return root->bus;
}

static void remove_root(struct root *root)
{
	if (root->bus) {
		pci_stop_root_bus(root->bus);
		pci_remove_root_bus(root->bus);
	}
	list_del(&root->node);
	kfree(root);
}

/* As firmware does, this gives the node to a root bus. What comes on it or below it afterwards has that node. */
int function_set_numa_node(const char *address, int node)
{
	unsigned int domain, number;
	struct pci_bus *bus;

	if (sscanf(address, "%x:%x", &domain, &number) != 2 || node < NUMA_NO_NODE || node >= MAX_NUMNODES ||
	    (node != NUMA_NO_NODE && !node_online(node)))
		return -EINVAL;
	bus = bus_at(domain, number);
	if (!bus)
		return -EINVAL;
	to_pci_sysdata(bus)->node = node;
	return 0;
}

struct function *function_at(const char *address)
{
	unsigned int domain, number, slot, func;

	if (sscanf(address, "%x:%x:%x.%x", &domain, &number, &slot, &func) != 4)
		return NULL;
	return find(domain, number, PCI_DEVFN(slot, func));
}

struct function *function_add(const char *line, u16 class)
{
	unsigned int domain, number, slot, func;
	struct function *f, *other;
	struct pci_bus *bus;
	u16 vendor, device;

	if (sscanf(line, "%x:%x:%x.%x %hx:%hx", &domain, &number, &slot, &func, &vendor, &device) != 6)
		return NULL;
	bus = bus_at(domain, number);
	f = bus ? kzalloc(sizeof(*f), GFP_KERNEL) : NULL;
	if (!f)
		return NULL;
	f->domain = domain;
	f->bus = number;
	f->devfn = PCI_DEVFN(slot, func);
	memcpy(f->config + PCI_VENDOR_ID, &vendor, 2);
	memcpy(f->config + PCI_DEVICE_ID, &device, 2);
	memcpy(f->config + PCI_CLASS_DEVICE, &class, 2);
	f->config[PCI_HEADER_TYPE] = class == PCI_CLASS_BRIDGE_PCI ? PCI_HEADER_TYPE_BRIDGE : PCI_HEADER_TYPE_NORMAL;
	f->config[PCI_STATUS] = PCI_STATUS_CAP_LIST;
	f->config[PCI_CAPABILITY_LIST] = VPD_CAPABILITY;
	f->config[VPD_CAPABILITY] = PCI_CAP_ID_VPD;
	function_set_vpd(f, "MLX:MN=MLNX");
	set_v3(f, line);
	f->pkeys[0] = 0xffff;
	f->pkey_count = 1;
	list_for_each_entry(other, &functions, node)
		if (other->domain == domain && other->bus == number && PCI_SLOT(other->devfn) == slot) {
			other->config[PCI_HEADER_TYPE] |= 0x80;
			f->config[PCI_HEADER_TYPE] |= 0x80;
		}
	list_add(&f->node, &functions);

	pci_lock_rescan_remove();
	f->pdev = pci_scan_single_device(bus, f->devfn);
	if (f->pdev)
		pci_bus_add_device(f->pdev);
	pci_unlock_rescan_remove();
	if (f->pdev)
		return f;
	list_del(&f->node);
	kfree(f);
	return NULL;
}

int function_add_bridge(const char *address, u8 secondary)
{
	struct root *root, *next;
	struct pci_bus *bus;
	struct function *f;
	char line[40];

	/* The id is that of a Broadcom switch. */
	snprintf(line, sizeof(line), "%.*s 1000:c010", (int)strcspn(address, " \t"), address);
	f = function_add(line, PCI_CLASS_BRIDGE_PCI);
	if (!f)
		return -EINVAL;
	/* An earlier machine may have had a root bus of this number. */
	bus = pci_find_bus(f->domain, secondary);
	list_for_each_entry_safe(root, next, &roots, node)
		if (bus && root->bus == bus && list_empty(&bus->devices)) {
			remove_root(root);
			bus = NULL;
		}
	if (bus)
		return -EBUSY;
	pci_lock_rescan_remove();
	bus = pci_add_new_bus(f->pdev->bus, f->pdev, secondary);
	pci_unlock_rescan_remove();
	return bus ? 0 : -ENOMEM;
}

/* The two sysfs links by which user space tells an SR-IOV VF. */
int function_link_to_physfn(struct function *vf, struct function *pf)
{
	struct function *other;
	int index = 0;

	if (!pf)
		return -ENODEV;
	if (vf->physfn)
		return 0;
	list_for_each_entry(other, &functions, node)
		index += other->physfn == pf;
	vf->physfn = pf;
	snprintf(vf->virtfn, sizeof(vf->virtfn), "virtfn%d", index);
	return sysfs_create_link(&vf->pdev->dev.kobj, &pf->pdev->dev.kobj, "physfn") ?:
	       sysfs_create_link(&pf->pdev->dev.kobj, &vf->pdev->dev.kobj, vf->virtfn);
}

void function_remove(struct function *f)
{
	if (f->physfn)
		sysfs_remove_link(&f->physfn->pdev->dev.kobj, f->virtfn);
	pci_stop_and_remove_bus_device_locked(f->pdev);
	list_del(&f->node);
	kfree(f);
}

static int bind(struct pci_dev *pdev, const struct pci_device_id *id)
{
	return pdev->bus->ops == &config_ops ? 0 : -ENODEV;
}

#define DRIVER(driver_name, ...) \
	{ .name = driver_name, .probe = bind, .id_table = (const struct pci_device_id[]){ __VA_ARGS__, {} } }

/* Empty drivers under the real names, for rules that match on the driver. First match wins. */
static struct pci_driver drivers[] = {
	DRIVER("mlx4_core", { PCI_DEVICE(0x15b3, 0x1003) }, { PCI_DEVICE(0x15b3, 0x1004) }, { PCI_DEVICE(0x15b3, 0x1007) }),
	DRIVER("mlx5_ib", { PCI_DEVICE(0x15b3, 0x2100) }),
	DRIVER("mlx5_core", { PCI_DEVICE(0x15b3, PCI_ANY_ID) }),
	DRIVER("mana", { PCI_DEVICE(0x1414, PCI_ANY_ID) }),
	DRIVER("efa", { PCI_DEVICE(0x1d0f, PCI_ANY_ID) }),
	DRIVER("bnxt_en", { PCI_DEVICE(0x14e4, PCI_ANY_ID) }),
	DRIVER("ionic", { PCI_DEVICE(0x1dd8, 0x1002) }),
	DRIVER("ice", { PCI_DEVICE(0x8086, 0x1592) }, { PCI_DEVICE(0x8086, 0x159b) }),
};

int function_drivers_register(void)
{
	int err = 0, i;

	for (i = 0; i < ARRAY_SIZE(drivers) && !err; i++)
		err = pci_register_driver(&drivers[i]);
	return err;
}

/* The functions are gone by now. */
void function_drivers_unregister(void)
{
	struct root *root, *next;
	int i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		pci_unregister_driver(&drivers[i]);
	list_for_each_entry_safe(root, next, &roots, node)
		remove_root(root);
}
