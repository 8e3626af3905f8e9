/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Simulated RDMA adapters for a test VM. Each one is a PCI function on a
 * synthetic root bus (as Hyper-V presents VFs) with a real ib_device on top, so
 * sysfs, uevents, RDMA netlink and uverbs are the kernel's own. No data path.
 * The line format is in docs/lab.md. Paths in comments are those of Linux 6.12.
 */
#ifndef SIMHCA_H
#define SIMHCA_H

#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/pci.h>
#include <rdma/ib_verbs.h>

#define MAX_CARD_LINKS 2
#define MAX_PKEYS 8
#define MAX_LAG_FUNCTIONS 4

struct link {
    bool ethernet, down;
    struct net_device* netdev;
};

struct function {
    struct list_head node;
    int domain, bus, devfn;
    u8 config[256];
    u8 vpd[64];
    struct pci_dev* pdev;
    struct function* physfn;
    char virtfn[16];

    /* What its RDMA device is made from, whenever it is. */
    struct link links[MAX_CARD_LINKS];
    unsigned int link_count;
    char board_id[64], name[IB_DEVICE_NAME_MAX];
    u64 guid;
    bool wants_hca;
    struct hca *hca, *smi;

    /* The settings. */
    u16 pkeys[MAX_PKEYS];
    unsigned int pkey_count, switchdev, multiport, lag_fails, hung, fatal, register_ms, inactive_ms, no_ipoib;

    enum netdev_lag_tx_type lag_tx_type;
    bool lag_active;
    /* Of the first function, while they are merged. */
    unsigned int lag_functions;
    bool uplink_down[MAX_LAG_FUNCTIONS];
};

/* Guarded by the module's parameter lock. */
extern struct list_head functions;
extern unsigned int vpd_reads;
extern wait_queue_head_t firmware;

struct function* function_at(const char* address);
struct function* function_add(const char* line, u16 class);
int function_add_bridge(const char* address, u8 secondary);
int function_set_numa_node(const char* address, int node);
int function_link_to_physfn(struct function* vf, struct function* pf);
void function_set_vpd(struct function* f, const char* field);
void function_remove(struct function* f);
int function_drivers_register(void);
void function_drivers_unregister(void);

int hca_attach(struct function* f, const char* name);
int hca_add_smi(struct function* f, const char* name, unsigned int ports);
void hca_detach(struct function* f);
bool hca_owns_netdev(struct net_device* netdev);
void hca_set_link(struct function* f, bool down);
void hca_add_netdevs(struct function* f, bool ipoib_too);
void hca_remove_netdevs(struct function* f, bool ethernet_too);

struct function* lag_member(struct function* f, int index);
void lag_update(void);
int lag_attach(struct function* f);
int lag_init(void);
void lag_exit(void);

#endif
