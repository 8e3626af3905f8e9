// SPDX-License-Identifier: GPL-2.0
/*
 * Simulated RDMA adapters for a test VM. Each one is a PCI function on a
 * synthetic root bus (as Hyper-V presents VFs) with a real ib_device and one
 * netdev a port on top, so sysfs, uevents, RDMA netlink and uverbs are the
 * kernel's own. No data path. The line format is in docs/lab.md.
 */
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <rdma/ib_verbs.h>

#define MAX_PORTS 2

struct function {
	struct list_head node;
	int domain, bus, devfn;
	u8 config[256];
	struct pci_dev *pdev;
	struct hca *hca;
	struct function *physfn;
	char virtfn[16];
};

struct port {
	bool ethernet, down;
	struct net_device *netdev;
};

struct hca {
	struct ib_device ibdev;
	struct port ports[MAX_PORTS];
	char board_id[64];
};

struct context {
	struct ib_ucontext ibctx;
};

struct root {
	struct pci_sysdata sysdata;
	struct resource numbers;
};

static LIST_HEAD(functions); /* guarded by the module's parameter lock */

static struct hca *to_hca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct hca, ibdev);
}

static struct port *to_port(struct ib_device *ibdev, u32 port)
{
	return &to_hca(ibdev)->ports[port - 1];
}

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

static int config_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops config_ops = { .read = config_read, .write = config_write };

static struct pci_bus *root_bus(int domain, int number)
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
	return pci_create_root_bus(NULL, number, &config_ops, &root->sysdata, &resources);
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	struct pci_dev *pdev = to_pci_dev(ibdev->dev.parent);

	attr->vendor_id = 0x02c9;
	attr->vendor_part_id = pdev->device;
	attr->sys_image_guid = ibdev->node_guid;
	attr->max_pkeys = 1;
	return 0;
}

static int query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct port *p = to_port(ibdev, port);

	attr->state = p->down ? IB_PORT_DOWN : IB_PORT_ACTIVE;
	attr->phys_state = p->down ? IB_PORT_PHYS_STATE_POLLING : IB_PORT_PHYS_STATE_LINK_UP;
	attr->max_mtu = attr->active_mtu = IB_MTU_4096;
	attr->gid_tbl_len = p->ethernet ? 4 : 1;
	attr->pkey_tbl_len = 1;
	attr->lid = attr->sm_lid = !p->ethernet && !p->down;
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = IB_SPEED_HDR;
	return 0;
}

static int port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable)
{
	bool ethernet = to_port(ibdev, port)->ethernet;

	immutable->gid_tbl_len = ethernet ? 4 : 1;
	immutable->pkey_tbl_len = 1;
	immutable->core_cap_flags = ethernet ? RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP : RDMA_CORE_CAP_PROT_IB;
	return 0;
}

static enum rdma_link_layer link_layer(struct ib_device *ibdev, u32 port)
{
	return to_port(ibdev, port)->ethernet ? IB_LINK_LAYER_ETHERNET : IB_LINK_LAYER_INFINIBAND;
}

static int query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(0xfe80ULL << 48);
	gid->global.interface_id = ibdev->node_guid;
	return 0;
}

static int query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	*pkey = 0xffff;
	return 0;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	if (mask & IB_DEVICE_MODIFY_NODE_DESC)
		memcpy(ibdev->node_desc, modify->node_desc, IB_DEVICE_NODE_DESC_MAX);
	return 0;
}

static int alloc_context(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

static void free_context(struct ib_ucontext *context)
{
}

static ssize_t board_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", container_of(dev, struct hca, ibdev.dev)->board_id);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hca_type_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "MT%d\n", to_pci_dev(dev->parent)->device);
}
static DEVICE_ATTR_RO(hca_type);

static struct attribute *board_attrs[] = { &dev_attr_board_id.attr, &dev_attr_hca_type.attr, NULL };
static const struct attribute_group board_group = { .attrs = board_attrs };

/* Posing as rxe lets the stock libibverbs provider list, open and query the device. */
static const struct ib_device_ops hca_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = 2,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = port_immutable,
	.get_link_layer = link_layer,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.modify_device = modify_device,
	.alloc_ucontext = alloc_context,
	.dealloc_ucontext = free_context,
	.disassociate_ucontext = free_context,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, context, ibctx),
};

static netdev_tx_t drop_packet(struct sk_buff *skb, struct net_device *netdev)
{
	dev_kfree_skb(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops netdev_ops = { .ndo_start_xmit = drop_packet };

static struct net_device *add_netdev(struct pci_dev *pdev, int index, bool ethernet, u64 guid)
{
	struct net_device *netdev = alloc_netdev(0, ethernet ? "eth%d" : "ib%d", NET_NAME_ENUM, ether_setup);
	u8 mac[] = { guid >> 56 & 0xfe, guid >> 48, guid >> 40, guid >> 16, guid >> 8, guid + index };
	u8 ipoib[20] = { 0, 0, 1, 0x49, 0xfe, 0x80 };
	__be64 port_guid = cpu_to_be64(guid + index);

	if (!netdev)
		return NULL;
	SET_NETDEV_DEV(netdev, &pdev->dev);
	netdev->netdev_ops = &netdev_ops;
	netdev->needs_free_netdev = true;
	netdev->dev_port = index;
	if (!ethernet) {
		netdev->type = ARPHRD_INFINIBAND;
		netdev->addr_len = sizeof(ipoib);
		memcpy(ipoib + 12, &port_guid, sizeof(port_guid));
	}
	dev_addr_set(netdev, ethernet ? mac : ipoib);
	if (!register_netdev(netdev))
		return netdev;
	free_netdev(netdev);
	return NULL;
}

static void free_hca(struct hca *hca)
{
	struct port ports[MAX_PORTS];
	int i;

	memcpy(ports, hca->ports, sizeof(ports));
	ib_dealloc_device(&hca->ibdev);
	for (i = 0; i < MAX_PORTS; i++)
		if (ports[i].netdev)
			unregister_netdev(ports[i].netdev);
}

static int attach_hca(struct function *f, char *links, const char *board, u64 guid, const char *name)
{
	struct hca *hca = ib_alloc_device(hca, ibdev);
	int count = 0, err, i;
	char *link;

	if (!hca)
		return -ENOMEM;
	while (count < MAX_PORTS && (link = strsep(&links, "+"))) {
		struct port *p = &hca->ports[count];

		p->ethernet = str_has_prefix(link, "eth");
		p->down = strstr(link, "-down");
		p->netdev = add_netdev(f->pdev, count++, p->ethernet, guid);
	}
	strscpy(hca->board_id, board, sizeof(hca->board_id));
	hca->ibdev.node_type = RDMA_NODE_IB_CA;
	hca->ibdev.node_guid = cpu_to_be64(guid);
	hca->ibdev.phys_port_cnt = count;
	hca->ibdev.num_comp_vectors = 1;
	hca->ibdev.dev.parent = &f->pdev->dev;
	ib_set_device_ops(&hca->ibdev, &hca_ops);
	if (strcmp(board, "-"))
		hca->ibdev.ops.device_group = &board_group;
	for (i = 0; i < count; i++)
		if (hca->ports[i].ethernet)
			ib_device_set_netdev(&hca->ibdev, hca->ports[i].netdev, i + 1);
	err = ib_register_device(&hca->ibdev, name, NULL);
	if (err)
		free_hca(hca);
	else
		f->hca = hca;
	return err;
}

static void detach_hca(struct function *f)
{
	if (!f->hca)
		return;
	ib_unregister_device(&f->hca->ibdev);
	free_hca(f->hca);
	f->hca = NULL;
}

static struct function *lookup(const char *address)
{
	unsigned int domain, number, slot, func;

	if (sscanf(address, "%x:%x:%x.%x", &domain, &number, &slot, &func) != 4)
		return NULL;
	return find(domain, number, PCI_DEVFN(slot, func));
}

static struct function *add_function(const char *line, bool ethernet)
{
	unsigned int domain, number, slot, func;
	struct function *f, *other;
	struct pci_bus *bus;
	u16 vendor, device;

	if (sscanf(line, "%x:%x:%x.%x %hx:%hx", &domain, &number, &slot, &func, &vendor, &device) != 6)
		return NULL;
	bus = root_bus(domain, number);
	f = bus ? kzalloc(sizeof(*f), GFP_KERNEL) : NULL;
	if (!f)
		return NULL;
	f->domain = domain;
	f->bus = number;
	f->devfn = PCI_DEVFN(slot, func);
	memcpy(f->config + PCI_VENDOR_ID, &vendor, 2);
	memcpy(f->config + PCI_DEVICE_ID, &device, 2);
	f->config[PCI_CLASS_DEVICE + 1] = PCI_BASE_CLASS_NETWORK;
	f->config[PCI_CLASS_DEVICE] = ethernet ? 0x00 : 0x07;
	list_for_each_entry(other, &functions, node)
		if (other->domain == domain && other->bus == number && PCI_SLOT(other->devfn) == slot)
			other->config[PCI_HEADER_TYPE] = f->config[PCI_HEADER_TYPE] = 0x80;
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

/* The two sysfs links by which user space tells an SR-IOV VF. */
static int link_to_physfn(struct function *vf, struct function *pf)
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

static int add(const char *line, const struct kernel_param *param)
{
	char links[24], board[64], name[IB_DEVICE_NAME_MAX], physfn[24];
	struct function *f = lookup(line);
	int fields, err = 0;
	u64 guid;

	fields = sscanf(line, "%*s %*s %23s %63s %llx %63s %23s", links, board, &guid, name, physfn);
	if (fields != 1 && fields < 4)
		return -EINVAL;
	if (f && f->hca)
		return -EEXIST;
	f = f ?: add_function(line, str_has_prefix(links, "eth"));
	if (!f)
		return -EINVAL;
	if (fields == 5)
		err = link_to_physfn(f, lookup(physfn));
	return err || fields == 1 ? err : attach_hca(f, links, board, guid, name);
}

static int detach(const char *address, const struct kernel_param *param)
{
	struct function *f = lookup(address);

	if (!f)
		return -ENODEV;
	detach_hca(f);
	return 0;
}

static int remove(const char *address, const struct kernel_param *param)
{
	struct function *f = lookup(address), *other;

	if (!f)
		return -ENODEV;
	list_for_each_entry(other, &functions, node)
		if (other->physfn == f)
			return -EBUSY;
	detach_hca(f);
	if (f->physfn)
		sysfs_remove_link(&f->physfn->pdev->dev.kobj, f->virtfn);
	pci_stop_and_remove_bus_device_locked(f->pdev);
	list_del(&f->node);
	kfree(f);
	return 0;
}

module_param_call(add, add, NULL, NULL, 0200);
module_param_call(detach, detach, NULL, NULL, 0200);
module_param_call(remove, remove, NULL, NULL, 0200);

static int bind(struct pci_dev *pdev, const struct pci_device_id *id)
{
	return pdev->bus->ops == &config_ops ? 0 : -ENODEV;
}

#define DRIVER(driver_name, ...) \
	{ .name = driver_name, .probe = bind, .id_table = (const struct pci_device_id[]){ __VA_ARGS__, {} } }

/* Empty drivers under the real names, for rules that match on the driver. First match wins. */
static struct pci_driver drivers[] = {
	DRIVER("mlx4_core", { PCI_DEVICE(0x15b3, 0x1003) }, { PCI_DEVICE(0x15b3, 0x1004) }, { PCI_DEVICE(0x15b3, 0x1007) }),
	DRIVER("mlx5_core", { PCI_DEVICE(0x15b3, PCI_ANY_ID) }),
	DRIVER("mana", { PCI_DEVICE(0x1414, PCI_ANY_ID) }),
	DRIVER("efa", { PCI_DEVICE(0x1d0f, PCI_ANY_ID) }),
	DRIVER("bnxt_en", { PCI_DEVICE(0x14e4, PCI_ANY_ID) }),
	DRIVER("ice", { PCI_DEVICE(0x8086, 0x1592) }, { PCI_DEVICE(0x8086, 0x159b) }),
};

/* No exit function: the root buses stay for the life of the VM. */
static int __init simhca_init(void)
{
	int err = 0, i;

	for (i = 0; i < ARRAY_SIZE(drivers) && !err; i++)
		err = pci_register_driver(&drivers[i]);
	return err;
}
module_init(simhca_init);

MODULE_DESCRIPTION("Simulated RDMA adapters on synthetic PCI buses");
MODULE_LICENSE("GPL");
